"""Rewrites parts of a user's function as what the dialect knows."""

from __future__ import annotations

import ast
from typing import Any

import numpy as np

from lanewise._native.closures import call, constant, inside, load
from lanewise._native.core.printing import Interpolation, Joined
from lanewise._native.core.python_builtins import consume
from lanewise._native.primitives import settled
from lanewise._native.registry import static

_CONSUMERS = ("sum", "min", "max", "any", "all", "array", "asarray")
_ITEM = "<item>"


@static
def _ignore_warnings(manager: Any, **settings: Any) -> None:
    """Accept an `np.errstate` that asks for nothing but warnings, of which there are none."""
    if manager is not np.errstate or not set(settings.values()) <= {"ignore", "warn", None}:
        raise TypeError("this `with` is not supported in a native function")


def _name_of(callee: ast.expr) -> str:
    return getattr(callee, "id", None) or getattr(callee, "attr", "")


def _returns_none(statements: list[ast.stmt]) -> bool:
    last = statements[-1] if statements else None
    return isinstance(last, ast.Return) and (
        last.value is None or (isinstance(last.value, ast.Constant) and last.value.value is None)
    )


def _as_pieces(text: ast.expr) -> ast.expr:
    """Keep the values of an f-string apart, since only the run can format them."""
    if not isinstance(text, ast.JoinedStr):
        return text
    pieces = [
        call(
            Interpolation,
            piece.value,
            constant(chr(max(piece.conversion, 0))),
            piece.format_spec or constant(""),
        )
        if isinstance(piece, ast.FormattedValue)
        else piece
        for piece in text.values
    ]
    return call(Joined, ast.Tuple(pieces, ast.Load()))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, hidden_builtins: set[str]) -> None:
        self.hidden_builtins = hidden_builtins
        self.returns_value = False

    def is_call_of(self, node: ast.AST, builtin: str) -> bool:
        is_named = isinstance(node, ast.Call) and getattr(node.func, "id", "") == builtin
        return is_named and builtin not in self.hidden_builtins

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer = self.returns_value
        self.returns_value = any(
            isinstance(own, ast.Return) and not _returns_none([own]) for own in inside(node)
        )
        self.generic_visit(node)
        self.returns_value = outer
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        self.generic_visit(node)
        if self.returns_value and (_returns_none(node.body) or _returns_none(node.orelse)):
            node.test = ast.copy_location(call(settled, node.test), node.test)  # It decides a type.
        return node

    def visit_With(self, node: ast.With) -> Any:
        self.generic_visit(node)
        manager = node.items[0].context_expr
        if len(node.items) > 1 or node.items[0].optional_vars or not isinstance(manager, ast.Call):
            return node
        if _name_of(manager.func) != "errstate":
            return node
        check = ast.Call(constant(_ignore_warnings), [manager.func], manager.keywords)
        return [ast.copy_location(ast.Expr(check), manager), *node.body]

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if self.is_call_of(node, "print"):
            node.args = [_as_pieces(argument) for argument in node.args]
        elif _name_of(node.func) in _CONSUMERS and node.args:
            if parts := self.function_and_items(node.args[0]):
                is_lazy = constant(isinstance(node.args[0], ast.GeneratorExp))
                node.args = [node.func, is_lazy, *parts, *node.args[1:]]
                node.func = constant(consume)
        return node

    def function_and_items(self, node: Any) -> list[ast.expr]:
        """Split a simple comprehension, which then need not be unrolled."""
        if self.is_call_of(node, "list") and len(node.args) == 1:
            target, value, items = ast.Name(_ITEM, ast.Store()), load(_ITEM), node.args[0]
        elif isinstance(node, (ast.ListComp, ast.GeneratorExp)) and len(node.generators) == 1:
            clause: Any = node.generators[0]
            if clause.ifs or any(isinstance(own, ast.NamedExpr) for own in ast.walk(node)):
                return []
            target, value, items = clause.target, node.elt, clause.iter
        else:
            return []
        parameters = ast.arguments([], [ast.arg(_ITEM)], None, [], [], None, [])
        body = [ast.Assign([target], load(_ITEM)), ast.Return(value)]
        # The tree is never compiled, so a lambda's body may be statements.
        return [ast.copy_location(ast.Lambda(parameters, body), node), items]  # type: ignore[arg-type]


def rewrite(function: ast.FunctionDef, hidden_builtins: set[str]) -> None:
    """Change a function's tree, given the names that mean something else than a built-in."""
    ast.fix_missing_locations(_Rewriter(hidden_builtins).visit(function))
