"""Chooses the types and the scalar code for each use of a ufunc. NumPy itself decides the types."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lanewise._native import dtypes

SMALL_INT = -1  # In place of a code: a Python int that fits every integer type.
HUGE_INT = -2  # Likewise, one that fits no signed type.


class Loop(NamedTuple):
    inputs: tuple[int, ...]
    output: int
    function: Any  # An op's spelling, a function of scalars, or None for a copy.
    cost: int
    may_raise: bool


class Rule:
    """How an element-wise operation is computed.

    Args:
        like: The ufunc whose types it has, or a function from the operands' types to those of its
            inputs and output.
        cost: In additions.
        raises: The kinds of dtype for which it may raise an exception.
        **by_kinds: A `Loop.function` for each string of dtype kinds, such as ``iuf="add"``.
    """

    def __init__(
        self, like: np.ufunc | Callable[..., Any], cost: int = 1, raises: str = "", **by_kinds: Any
    ) -> None:
        self.like = like
        self.cost = cost
        self.raises = raises
        self.functions = {kind: code for kinds, code in by_kinds.items() for kind in kinds}


RULES: dict[Any, Rule] = {}


def define(
    ufunc: np.ufunc, cost: int = 1, raises: str = "", like: Any = None, **by_kinds: Any
) -> None:
    RULES[ufunc] = Rule(like or ufunc, cost, raises, **by_kinds)


def resolve(
    ufunc: np.ufunc, types: list[Any], dtype: Any = None, fits: bool = False
) -> tuple[Any, ...]:
    """Return the dtypes of a ufunc's inputs and output. With `fits`, a Python int is small."""
    types = [np.dtype(bool) if kind is bool else kind for kind in types]
    if not any(isinstance(kind, np.dtype) for kind in types):
        types = [np.dtype(kind) for kind in types]
    is_test = ufunc.types[0][-1] == "?" == ufunc.types[-2][-1]
    if is_test and not fits and all(np.dtype(kind).kind in "biu" for kind in types):
        types = [np.dtype(kind) for kind in types]  # A Python int need not fit the other type.
    signature = (None,) * len(types) + (None if dtype is None else np.dtype(dtype),)
    return ufunc.resolve_dtypes((*types, None), signature=signature)


def loop_types(ufunc: Any, types: list[Any], dtype: Any, fits: bool = False) -> tuple[Any, ...]:
    """The same for anything that has a rule, or for a rule."""
    like = (ufunc if isinstance(ufunc, Rule) else RULES[ufunc]).like
    return resolve(like, types, dtype, fits) if isinstance(like, np.ufunc) else tuple(like(*types))


@functools.cache
def find_loop(ufunc: Any, codes: tuple[int, ...], dtype: Any) -> Loop:
    rule = ufunc if isinstance(ufunc, Rule) else RULES[ufunc]
    types = [int if code < 0 else dtypes.operand_type(code) for code in codes]
    if "m" in rule.functions and all(np.dtype(kind).kind in "biu" for kind in types):
        types = [np.dtype("u8") if code == HUGE_INT else kind for code, kind in zip(codes, types)]
    *inputs, output = loop_types(rule, types, dtype, SMALL_INT in codes)
    kind = "m" if {item.kind for item in inputs[-2:]} == {"i", "u"} else inputs[-1].kind
    kind = kind.replace("V", "f")  # bfloat16
    if kind not in rule.functions:
        name = getattr(rule.like, "__name__", "")
        raise TypeError(f"{name} of {inputs[-1]} is not supported in a native function")
    cost = rule.cost * (4 if kind == "c" else 1)
    codes = tuple(map(dtypes.code_of_dtype, inputs))
    return Loop(
        codes, dtypes.code_of_dtype(output), rule.functions[kind], cost, kind in rule.raises
    )
