"""Choosing between values, and comparing them loosely."""

from typing import Any

import numpy as np

from lanewise._native.core.creation import as_operand
from lanewise._native.library.axes import Array
from lanewise._native.registry import implements


@implements(np.select)
def select(condlist: Any, choicelist: Any, default: Array = 0) -> Array:
    if len(condlist) != len(choicelist):
        raise ValueError("list of cases must be same length as list of conditions")
    if len(condlist) == 0:
        raise ValueError("select with an empty condition list is not possible")
    dtype = np.result_type(*choicelist, default)
    result = np.asarray(default).astype(dtype)
    for condition, choice in zip(condlist[::-1], choicelist[::-1]):
        if np.result_type(condition).kind != "b":
            raise TypeError("invalid entry in condlist: should be boolean ndarray")
        result = np.where(condition, np.asarray(choice).astype(dtype), result)
    return result


@implements(np.isclose)
def isclose(
    a: Array, b: Array, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    b = as_operand(b)
    if np.result_type(b).kind != "c":
        b = b * 1.0  # Integers would wrap in the difference.
    near = (np.abs(a - b) <= atol + rtol * np.abs(b)) & np.isfinite(b)
    return near | (a == b) | (np.isnan(a) & np.isnan(b) & bool(equal_nan))


@implements(np.allclose)
def allclose(
    a: Array, b: Array, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    return bool(np.all(isclose(a, b, rtol, atol, equal_nan)))


@implements(np.array_equal)
def array_equal(a1: Array, a2: Array) -> bool:
    a1, a2 = np.asarray(a1), np.asarray(a2)
    if a1.ndim != a2.ndim:
        return False
    return a1.shape == a2.shape and bool(np.all(a1 == a2))
