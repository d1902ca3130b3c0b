"""Calls of kernels and funcs."""

from __future__ import annotations

import copy
import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

from lanewise._errors import LanewiseRuntimeTypeError, LanewiseSyntaxError
from lanewise._lang import dtypes, roles
from lanewise._lang.annotations import NdarrayType, RuntimeTyped, Template, TensorType
from lanewise._lang.definition import Definition
from lanewise._lang.dtypes import FLOATS, DType
from lanewise._lang.host_matrix import HostMatrix
from lanewise._lang.matrix import MatrixType
from lanewise._lang.objects import annotation_from
from lanewise._lang.signature import resolve_annotation
from lanewise._plain import arrays, rewrite, support
from lanewise._plain.places import PLACES, Place
from lanewise._storage.structs import StructArray


def kernel(definition: Definition) -> Callable[..., Any]:
    """Return a function that runs the kernel."""

    def run(*args: Any, **kwargs: Any) -> Any:
        if roles.IN_PLAIN_KERNEL.get():
            raise LanewiseSyntaxError("a kernel cannot call another kernel; make it a @lw.func")
        definition.kernel_parameters()
        with arrays.announcing_writes():
            function, bound = _prepare(definition, args, kwargs, _kernel_argument)
            token = roles.IN_PLAIN_KERNEL.set(True)
            try:
                result = _invoke(function, bound)
            finally:
                roles.IN_PLAIN_KERNEL.reset(token)
        return _returned(_convert(result, definition.annotations().get("return")))

    return run


def call_func(definition: Definition, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    function, bound = _prepare(definition, args, kwargs, _func_argument)
    result = _invoke(function, bound)
    return _convert(support.copy(result), definition.annotations().get("return"))


def _invoke(function: Callable[..., Any], bound: inspect.BoundArguments) -> Any:
    places = {name: given for name, given in bound.arguments.items() if isinstance(given, Place)}
    bound.arguments.update({name: place.get() for name, place in places.items()})
    token = PLACES.set(places)
    try:
        return function(*bound.args, **bound.kwargs)
    finally:
        PLACES.reset(token)


def _prepare(
    definition: Definition,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    receive: Callable[[str, Any, Any], Any],
) -> tuple[Callable[..., Any], inspect.BoundArguments]:
    function = rewrite.plain_function(definition)
    try:
        bound = inspect.signature(function).bind(*args, **kwargs)
    except TypeError as error:
        raise LanewiseSyntaxError(f"{function.__name__}(): {error}") from None
    bound.apply_defaults()
    annotations = definition.annotations()
    for name, value in bound.arguments.items():
        bound.arguments[name] = receive(name, value, annotations.get(name))
    return function, bound


def _kernel_argument(name: str, value: Any, annotation: Any) -> Any:
    if isinstance(annotation, DType) and isinstance(value, float) and annotation not in FLOATS:
        raise LanewiseRuntimeTypeError(f"'{name}' takes an integer, not the float {value}")
    if dataclasses.is_dataclass(value) and not isinstance(annotation, Template):
        twin: Any = copy.copy(value)
        written: dict[str, Any] = {}
        for base in reversed(type(value).__mro__):
            written |= inspect.get_annotations(base, eval_str=True)
        for member in dataclasses.fields(value):
            kind = resolve_annotation(written[member.name])
            if annotation is RuntimeTyped:
                kind = annotation_from(getattr(value, member.name), kind)
            given = _kernel_argument(member.name, getattr(value, member.name), kind)
            object.__setattr__(twin, member.name, given)
        return twin
    return _func_argument(name, value, annotation)


def _func_argument(name: str, value: Any, annotation: Any) -> Any:
    if value is None and isinstance(annotation, TensorType):
        return None
    if isinstance(annotation, NdarrayType) and not isinstance(value, StructArray):
        return arrays.PlainArray(name, value, annotation)
    return value if isinstance(annotation, Template) else _convert(support.copy(value), annotation)


def _convert(value: Any, annotation: Any) -> Any:
    """Apply an annotation: a number becomes Python's `int` or `float`, whatever the width."""
    if isinstance(annotation, tuple):
        return tuple(map(_convert, value, annotation))
    if isinstance(annotation, MatrixType) and not isinstance(value, HostMatrix):
        return annotation(value)
    if isinstance(annotation, DType):
        return support.convert(value, bool if annotation is dtypes.u1 else _kind_of(annotation))
    return value


def _returned(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_returned, value))
    return int(value) if isinstance(value, bool) else support.copy(value)


def _kind_of(dtype: DType) -> type:
    return float if dtype in FLOATS else int
