"""How an array lies in memory."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanewise._native.primitives import agree, constant, is_static, known, order_of, strides
from lanewise._native.registry import implements


def compact_strides(a: Any, shape: Any) -> Any:
    """Return the strides that elements like those of `a` have in C order."""
    steps = [2 if a.dtype.kind == "c" else 1]
    for extent in shape[::-1]:
        steps = [steps[0] * extent, *steps]
    return steps[1:]


def is_one(extent: Any) -> Any:
    return is_static(extent) and extent == 1


def is_compact(a: Any) -> Any:
    """Return the constant True if the array can be taken to be in C order."""
    pairs = zip(a.shape, strides(a), compact_strides(a, a.shape))
    return all(is_one(extent) or agree(own, compact) for extent, own, compact in pairs)


def is_contiguous(a: Any) -> Any:
    if is_compact(a):
        return True
    pairs = zip(a.shape, strides(a), compact_strides(a, a.shape))
    gaps = sum([(extent != 1) & (own != compact) for extent, own, compact in pairs])
    return known((gaps == 0) | (a.size == 0))


@implements(attribute="strides")
def _byte_strides(a: Any) -> Any:
    return tuple([step * a.real.itemsize for step in strides(a)]) if a.ndim else ()


@implements(np.isfortran)
def isfortran(a: Any) -> Any:
    return is_contiguous(a.T) and not is_contiguous(a)


def axis_order(order: Any, ndim: Any, model: Any = None) -> Any:
    """Return the axes of a new array, outermost first, given NumPy's `order` argument."""
    if order not in (None, "C", "F", "K", "A"):
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K' (got {order!r})")
    has_model = ndim > 1 and isinstance(model, np.ndarray)
    if has_model and order in ("K", None) and model.ndim == ndim:
        return order_of(model)
    is_fortran = order == "F" or (has_model and order == "A" and constant(isfortran(model)))
    return tuple(range(ndim))[:: -1 if is_fortran else 1]


def has_order(a: Any, order: Any) -> Any:
    return order in (None, "K", "A") or is_contiguous(a.T if order == "F" else a)
