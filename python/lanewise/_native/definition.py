"""A function, as the NumPy dialect sees it."""

from __future__ import annotations

import ast
import inspect
import linecache
from collections.abc import Callable
from types import FunctionType
from typing import Any

from lanewise import _shipping
from lanewise._errors import LanewiseCompilationError
from lanewise._lang import source
from lanewise._lang.source import Source
from lanewise._native import closures, liveness
from lanewise._once import once


def _parse_lambda(function: FunctionType, lines: Any) -> Source:
    """Find a lambda among those of its line, by where its instructions come from."""
    code = function.__code__
    positions: Any = getattr(code, "co_positions", tuple)()
    starts = [(line, column) for line, _, column, end in positions if end]

    def holds_the_code(body: Any) -> bool:
        span = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        return all(span[0] <= start < span[1] for start in starts)

    found = [
        node
        for node in ast.walk(ast.parse("".join(lines)))
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno
        if holds_the_code(node.body)
    ]
    if not found or (len(found) > 1 and not starts):
        raise LanewiseCompilationError(
            f"{code.co_filename}:{code.co_firstlineno}: error: cannot find the source of this "
            "lambda, so it cannot be compiled\nhelp: define it with `def`"
        )
    tree = closures.as_definition(found[-1], code.co_name, [])
    return Source(tree, code.co_filename, 1, [line.rstrip("\r\n") for line in lines], 0)


class Definition(_shipping.Shippable):
    """A function with its source. Nothing is parsed until it is compiled."""

    is_real = False

    def __init__(self, function: Callable[..., Any]) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"lw.native compiles a plain function, not {function!r}")
        self.function = function
        self.name = function.__name__
        self.is_library = (function.__module__ or "").startswith("lanewise._native.")
        # The file may be edited or removed before the first call.
        self._lines = source.file_lines(function)
        if function.__code__.co_name == "<lambda>":
            self._lines = linecache.getlines(function.__code__.co_filename, function.__globals__)

    @property
    def enclosing_names(self) -> dict[str, Any]:
        return {}

    @once
    def source(self) -> Source:
        code = self.function.__code__
        is_lambda = code.co_name == "<lambda>" and isinstance(self._lines, list)
        parsed = (_parse_lambda if is_lambda else source.parse)(self.function, self._lines)
        local_names = frozenset(code.co_varnames + code.co_cellvars)
        if not self.is_library:
            from lanewise._native.rewriting import rewrite

            rewrite(parsed.tree, {*local_names, *code.co_freevars, *self.function.__globals__})
        return self._prepared(parsed, local_names)

    def _prepared(self, parsed: Source, local_names: frozenset[str]) -> Source:
        def register(stub: FunctionType, tree: ast.FunctionDef, names: frozenset[str]) -> None:
            vars(stub)["_nested"] = Nested(stub, self, parsed._replace(tree=tree), names)

        if not self.is_library:
            closures.lift_functions(parsed.tree, local_names, self.function.__globals__, register)
        liveness.annotate(parsed.tree, local_names)
        return parsed

    def annotations(self) -> dict[str, Any]:
        """Return nothing, since annotations never convert."""
        return {}

    def bind(self, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Return an argument for each parameter, in the order of `co_varnames`."""
        return self._binder(*args, **kwargs)

    @once
    def _binder(self) -> Callable[..., tuple[Any, ...]]:
        """A function with the same parameters, so that Python itself matches and complains."""
        function = self.function
        parameters = [
            parameter.replace(default=parameter.empty, annotation=parameter.empty)
            for parameter in inspect.signature(function, follow_wrapped=False).parameters.values()
        ]
        names = "".join(f"{name}, " for name in function.__code__.co_varnames[: len(parameters)])
        scope: dict[str, Any] = {}
        exec(f"def binder{inspect.Signature(parameters)}: return ({names})", scope)
        binder: FunctionType = scope["binder"]
        binder.__defaults__ = function.__defaults__
        binder.__kwdefaults__ = function.__kwdefaults__
        binder.__qualname__ = function.__qualname__
        return binder


class Nested(Definition):
    """A function that has been lifted out of another."""

    def __init__(
        self, stub: FunctionType, outer: Definition, parsed: Source, local_names: frozenset[str]
    ) -> None:
        self.function, self.name, self.is_library = stub, stub.__name__, False
        self.outermost: FunctionType = getattr(outer, "outermost", outer.function)
        self._parsed, self._local_names = parsed, local_names

    @property
    def enclosing_names(self) -> dict[str, Any]:
        return dict(inspect.getclosurevars(self.outermost).nonlocals)

    @once
    def source(self) -> Source:
        return self._prepared(self._parsed, self._local_names)
