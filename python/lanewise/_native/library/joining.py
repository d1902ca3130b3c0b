"""Joining arrays, and splitting one into views."""

from typing import Any

import numpy as np

from lanewise._native.core.shapes import axis_of
from lanewise._native.library.axes import Array, along, replaced, with_axis
from lanewise._native.primitives import allocate, constant, order_of
from lanewise._native.registry import implements


def at_least(ndim: int, a: Array) -> Array:
    a = np.asarray(a)
    if a.ndim >= ndim:
        return a
    return a[(*[None for _ in range(ndim - a.ndim)], ...)]


@implements(np.atleast_1d)
def atleast_1d(a: Array) -> Array:
    return at_least(1, a)


@implements(np.atleast_2d)
def atleast_2d(a: Array) -> Array:
    return at_least(2, a)


def members(arrays: Any) -> list[Array]:
    if len(arrays) == 0:
        raise ValueError("need at least one array to concatenate")
    return [np.asarray(a) for a in [*arrays]]


@implements(np.concatenate)
def concatenate(
    arrays: Any, axis: int | None = 0, out: Array = None, *, dtype: Any = None
) -> Array:
    if out is not None:
        joined = concatenate(arrays, axis, dtype=out.dtype)
        if joined.shape != out.shape:
            raise ValueError("Output array is the wrong shape")
        out[...] = joined
        return out
    parts = [np.ravel(a) if axis is None else a for a in members(arrays)]
    first = parts[0]
    if first.ndim == 0:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    k = 0 if axis is None else axis_of(axis, first.ndim)
    for part in parts[1:]:
        if part.ndim != first.ndim:
            raise ValueError("all the input arrays must have same number of dimensions")
        if replaced(part.shape, k, 0) != replaced(first.shape, k, 0):
            raise ValueError(f"cannot join shapes {first.shape} and {part.shape} along axis {k}")
    if dtype is not None and not all(np.can_cast(a.dtype, dtype, "same_kind") for a in parts):
        raise TypeError(f"Cannot cast array data to {dtype} according to the rule 'same_kind'")
    shape = replaced(first.shape, k, sum([part.shape[k] for part in parts]))
    result = allocate(shape, np.result_type(*parts) if dtype is None else dtype, order_of(*parts))
    begin = 0
    for part in parts:
        end = begin + part.shape[k]
        result[along(k, slice(begin, end))] = part
        begin = end
    return result


@implements(np.hstack)
def hstack(tup: Any, *, dtype: Any = None) -> Array:
    parts = [at_least(1, a) for a in members(tup)]
    return concatenate(parts, 0 if parts[0].ndim == 1 else 1, dtype=dtype)


@implements(np.vstack)
def vstack(tup: Any, *, dtype: Any = None) -> Array:
    return concatenate([at_least(2, a) for a in members(tup)], 0, dtype=dtype)


@implements(np.column_stack)
def column_stack(tup: Any) -> Array:
    return concatenate([at_least(2, a).T if a.ndim < 2 else a for a in members(tup)], 1)


@implements(np.stack)
def stack(arrays: Any, axis: int = 0, *, dtype: Any = None) -> Array:
    parts = members(arrays)
    k = axis_of(axis, parts[0].ndim + 1)
    return concatenate([part[(*along(k, None), ...)] for part in parts], k, dtype=dtype)


@implements(np.append)
def append(arr: Array, values: Array, axis: int | None = None) -> Array:
    return concatenate((arr, values), axis)


@implements(np.array_split)
def array_split(ary: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    ary, k = with_axis(ary, axis)
    if np.ndim(indices_or_sections) > 0:
        cuts = [0, *indices_or_sections, ary.shape[k]]
    else:
        sections = constant(indices_or_sections)
        if sections <= 0:
            raise ValueError("number sections must be larger than 0.")
        each, longer = ary.shape[k] // sections, ary.shape[k] % sections
        cuts = [i * each + min(i, longer) for i in range(sections + 1)]
    return [ary[along(k, slice(cuts[i], cuts[i + 1]))] for i in range(len(cuts) - 1)]


@implements(np.split)
def split(ary: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    ary, k = with_axis(ary, axis)
    if np.ndim(indices_or_sections) == 0:
        if ary.shape[k] % constant(indices_or_sections) != 0:
            raise ValueError("array split does not result in an equal division")
    return array_split(ary, indices_or_sections, k)


@implements(np.hsplit)
def hsplit(ary: Array, indices_or_sections: Any) -> list[Array]:
    return split(ary, indices_or_sections, 1 if np.ndim(ary) > 1 else 0)


@implements(np.vsplit)
def vsplit(ary: Array, indices_or_sections: Any) -> list[Array]:
    if np.ndim(ary) < 2:
        raise ValueError("vsplit only works on arrays of 2 or more dimensions")
    return split(ary, indices_or_sections, 0)
