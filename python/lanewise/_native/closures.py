"""Lifts nested functions and lambdas out of the function around them.

Each becomes a function whose first argument holds the variables that it captures, and a closure is
that function bound to their values. Python reads a captured variable when the closure is called.
So a function that has a name is bound anew wherever the name is used, and a closure that could
outlast a change of one of its variables is refused.
"""

from __future__ import annotations

import ast
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from lanewise._native.registry import static

_CAPTURED = "<captured>"
_OMITTED = object()
# Python itself runs a built-in whose arguments are all constants, but it cannot run a closure.
_NOT_CONSTANT = np.empty(0)
_FUNCTIONS = (ast.FunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

# Takes a function with only the right parameters, and its real tree and local names.
Register = Callable[[FunctionType, ast.FunctionDef, frozenset[str]], None]


def constant(value: Any) -> ast.expr:
    return ast.Constant(value)


def load(name: str) -> ast.expr:
    return ast.Name(sys.intern(name), ast.Load())


def _store(name: str) -> ast.expr:
    return ast.Name(sys.intern(name), ast.Store())


def call(function: Any, *arguments: ast.expr) -> ast.expr:
    return ast.Call(constant(function), list(arguments), [])


@static
def _bind(function: FunctionType, *captured: Any) -> Any:
    return MethodType(function, (*captured, _NOT_CONSTANT))


@static
def _refuse(construct: str) -> None:
    raise TypeError(f"{construct} is not supported in a native function")


def _body_of(function: Any) -> list[ast.stmt]:
    if isinstance(function.body, list):
        return function.body
    return [ast.copy_location(ast.Return(function.body), function.body)]


def inside(function: Any, skipped: tuple[type, ...] = _FUNCTIONS) -> Iterator[Any]:
    """Yield the nodes of a function's body, but not those within the skipped kinds."""
    pending: list[ast.AST] = list(_body_of(function))
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, skipped):
            pending.extend(ast.iter_child_nodes(node))


def _assigned(nodes: Any) -> list[str]:
    return [
        node.name if isinstance(node, ast.FunctionDef) else node.id
        for node in nodes
        if isinstance(node, ast.FunctionDef) or isinstance(getattr(node, "ctx", None), ast.Store)
        if isinstance(node, (ast.FunctionDef, ast.Name))
    ]


def _bindings(function: Any) -> Counter[str]:
    own = function.args
    parameters = [*own.posonlyargs, *own.args, own.vararg, *own.kwonlyargs, own.kwarg]
    names = [parameter.arg for parameter in parameters if parameter]
    return Counter(names + _assigned(inside(function, _FUNCTIONS + _COMPREHENSIONS)))


def _defaults(function: Any) -> dict[str, ast.expr]:
    own = function.args
    pairs = [*zip([*own.posonlyargs, *own.args][::-1], own.defaults[::-1])][::-1]
    pairs += zip(own.kwonlyargs, own.kw_defaults)
    return {parameter.arg: value for parameter, value in pairs if value}


def _targets(comprehension: Any) -> set[str]:
    return {name for own in comprehension.generators for name in _assigned(ast.walk(own.target))}


def _free_in_body(function: Any) -> set[str]:
    return set().union(*map(_free, _body_of(function))) - set(_bindings(function))


def _free(node: Any) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    if isinstance(node, _FUNCTIONS):
        return _free_in_body(node).union(*map(_free, _defaults(node).values()))
    names: set[str] = set().union(*map(_free, ast.iter_child_nodes(node)))
    if isinstance(node, _COMPREHENSIONS):
        return (names - _targets(node)) | _free(node.generators[0].iter)
    return names


def _stub(node: Any, name: str, names: dict[str, Any]) -> FunctionType:
    """Return a function with the lifted one's parameters."""
    own = node.args

    def bare(parameter: Any) -> Any:
        return parameter and ast.arg(parameter.arg)

    parameters = ast.arguments(
        [ast.arg(_CAPTURED), *map(bare, own.posonlyargs)],
        [*map(bare, own.args)],
        bare(own.vararg),
        [*map(bare, own.kwonlyargs)],
        [None] * len(own.kwonlyargs),
        bare(own.kwarg),
        [],
    )
    tree: Any = ast.parse("def f(): raise TypeError('a method cannot call a nested function here')")
    tree.body[0].args = parameters
    module = compile(ast.fix_missing_locations(tree), name, "exec")
    code = next(own for own in module.co_consts if isinstance(own, CodeType))
    stub = FunctionType(code, names, name, (_OMITTED,) * len(own.defaults))
    stub.__kwdefaults__ = {p.arg: _OMITTED for p in own.kwonlyargs if p.arg in _defaults(node)}
    return stub


class _Lifter(ast.NodeTransformer):
    def __init__(
        self, tree: Any, local_names: frozenset[str], names: dict[str, Any], register: Register
    ) -> None:
        self.local_names, self.globals, self.register = local_names, names, register
        nodes = list(inside(tree))
        bindings = _bindings(tree)
        self.named: dict[str, Any] = {
            name: function
            for name, function in filter(None, map(self.definition_in, nodes))
            if bindings[name] == 1
        }
        self.stores = [(name, node) for node in nodes for name in _assigned([node])]
        self.loops = [node for node in nodes if isinstance(node, (ast.For, ast.While))]
        self.comprehension_names: set[str] = set()
        self.used_at_once: set[ast.AST] = set()
        self.lifted: dict[ast.AST, tuple[FunctionType, list[str]]] = {}

    @staticmethod
    def definition_in(node: Any) -> tuple[str, Any] | None:
        if isinstance(node, ast.FunctionDef) and not node.decorator_list:
            return node.name, node
        is_simple = isinstance(node, ast.Assign) and len(node.targets) == 1
        if is_simple and isinstance(node.value, ast.Lambda) and hasattr(node.targets[0], "id"):
            return node.targets[0].id, node.value
        return None

    def changed_after(self, site: Any) -> set[str]:
        loops = [own for own in self.loops if own.lineno <= site.lineno <= (own.end_lineno or 0)]
        first = min((own.lineno, own.col_offset) for own in (site, *loops))
        later = {name for name, node in self.stores if (node.lineno, node.col_offset) >= first}
        return later - set(self.named)

    def lift(self, node: Any, visible: frozenset[str]) -> tuple[FunctionType, list[str]]:
        name = getattr(node, "name", "<lambda>")
        captured = sorted(_free_in_body(node) & visible)
        stub = _stub(node, name, self.globals)
        defaults = {parameter: f"{parameter}.default" for parameter in _defaults(node)}
        received = [*captured, *defaults.values()]
        prologue: list[ast.stmt] = [
            ast.Assign(
                [ast.Tuple([*map(_store, [*received, _CAPTURED])], ast.Store())], load(_CAPTURED)
            )
        ]
        for parameter, default in defaults.items():
            is_omitted = ast.Compare(load(parameter), [ast.Is()], [constant(_OMITTED)])
            prologue.append(
                ast.If(is_omitted, [ast.Assign([_store(parameter)], load(default))], [])
            )
        tree = as_definition(node, name, prologue)
        self.register(stub, tree, frozenset([*_bindings(node), *received]))
        return stub, captured

    def closure(self, node: Any, site: Any, name: str = "", within: Any = ()) -> ast.expr:
        """Return what makes a closure of `node` at `site`. `name` is given if it has just one."""
        if node in within:
            return call(_refuse, constant("recursion"))
        if node not in self.lifted:
            visible = self.local_names.union(() if name else self.comprehension_names)
            self.lifted[node] = self.lift(node, visible)
        stub, captured = self.lifted[node]
        stale = self.comprehension_names.copy() if name else set()
        if site not in self.used_at_once:
            stale |= self.changed_after(site)
        if changed := sorted(stale.intersection(captured)):
            return call(
                _refuse, constant(f"keeping a function whose variable {changed[0]!r} changes")
            )
        values = [
            self.closure(self.named[own], site, own, (*within, node))
            if own in self.named and own not in self.comprehension_names
            else load(own)
            for own in captured
        ]
        for parameter, default in _defaults(node).items():
            values.append(load(f"{name}.{parameter}") if name else self.visit(default))
        return call(_bind, constant(stub), *values)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id not in self.named or node.id in self.comprehension_names:
            return node
        return ast.copy_location(self.closure(self.named[node.id], node, node.id), node)

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        return ast.copy_location(self.closure(node, node), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.used_at_once.add(node.func)
        if not isinstance(node.func, ast.Attribute):  # A method may keep it, as `append` does.
            self.used_at_once.update(node.args, [keyword.value for keyword in node.keywords])
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> Any:
        found = self.definition_in(node)
        if found is None or found[0] not in self.named:
            return self.generic_visit(node)
        return self.keep_defaults(*found)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        if node.name in self.named:
            return self.keep_defaults(node.name, node)
        value = self.closure(node, node)
        for decorator in reversed(node.decorator_list):
            value = ast.Call(self.visit(decorator), [value], [])
        return ast.copy_location(ast.Assign([_store(node.name)], value), node)

    def keep_defaults(self, name: str, node: Any) -> list[ast.stmt]:
        statements: list[ast.stmt] = [
            ast.Assign([_store(f"{name}.{parameter}")], self.visit(default))
            for parameter, default in _defaults(node).items()
        ]
        return [ast.copy_location(own, node) for own in statements or [ast.Pass()]]

    def visit_comprehension_expression(self, node: Any) -> ast.AST:
        outer = self.comprehension_names
        self.comprehension_names = outer | _targets(node)
        self.generic_visit(node)
        self.comprehension_names = outer
        return node

    visit_ListComp = visit_GeneratorExp = visit_DictComp = visit_comprehension_expression


def as_definition(node: Any, name: str, prologue: list[ast.stmt]) -> ast.FunctionDef:
    """Return a `def` with the body of a function or lambda."""
    tree: Any = ast.parse("def f(): pass").body[0]
    tree.name, tree.args, tree.body = name, node.args, prologue + _body_of(node)
    return ast.fix_missing_locations(ast.copy_location(tree, node))


def lift_functions(
    tree: ast.FunctionDef, local_names: frozenset[str], names: dict[str, Any], register: Register
) -> None:
    """Replace the functions directly inside `tree`, whose globals are `names`."""
    if any(isinstance(node, _FUNCTIONS) for node in inside(tree)):
        lifter = _Lifter(tree, local_names, names, register)
        tree.body = lifter.visit(ast.Module(tree.body, [])).body
        ast.fix_missing_locations(tree)
