"""Reductions along any axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanewise._native.core.creation import asarray, is_sequence
from lanewise._native.core.shapes import axes_of, axis_of, product, transpose
from lanewise._native.primitives import (
    assign,
    constant,
    convert,
    count_up,
    reduce,
    selection_parts,
)
from lanewise._native.registry import UFUNC_METHODS, implements, static

# By ufunc: the IR's combiner for booleans, integers and floats.
_COMBINERS = {
    np.add: ("or", "add", "add"),
    np.multiply: ("and", "mul", "mul"),
    np.minimum: ("and", "min", "minimum"),
    np.maximum: ("or", "max", "maximum"),
    np.logical_and: ("and", None, None),
    np.logical_or: ("or", None, None),
    np.bitwise_and: ("and", "and", None),
    np.bitwise_or: ("or", "or", None),
    np.bitwise_xor: ("xor", "xor", None),
}


@static
def _combiner_of(ufunc: Any, dtype: Any) -> str | None:
    if ufunc not in _COMBINERS or (dtype.kind == "c" and ufunc is not np.add):
        return None
    return _COMBINERS[ufunc][{"b": 0, "i": 1, "u": 1}.get(dtype.kind, 2)]


@static
def _total_type(ufunc: Any, own: Any, given: Any) -> Any:
    if given is not None:
        return np.dtype(given)
    return own if own.kind == "V" else ufunc.reduce(np.ones(1, own)).dtype


@static
def _neutral(ufunc: Any, dtype: Any) -> Any:
    if ufunc.identity is not None:
        return np.array(ufunc.identity).astype(dtype)[()]
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if ufunc is np.minimum else np.iinfo(dtype).min
    is_least = ufunc is np.minimum
    return is_least if dtype.kind == "b" else (np.inf if is_least else -np.inf)


def _fold(ufunc: Any, a: Any, count: Any, initial: Any, mask: Any) -> Any:
    """Combine the last axes one element after another, leaving out those that a mask hides."""
    kept = a.shape[: a.ndim - count]
    shape = (*kept, product(a.shape[a.ndim - count :]))
    a, mask = a.reshape(shape), None if mask is None else mask.reshape(shape)
    if initial is None and ufunc.identity is not None:
        initial = _neutral(ufunc, a.dtype)
    total = np.empty(kept, a.dtype)
    total[...] = a[..., 0] if initial is None else convert(initial, a.dtype)
    for k in range(1 if initial is None else 0, a.shape[-1]):
        combined = ufunc(total, a[..., k])
        total[...] = combined if mask is None else np.where(mask[..., k], combined, total)
    return total[()] if not kept else total


def _check_without_identity(ufunc: Any, a: Any, axes: Any, initial: Any, where: Any) -> None:
    name = ufunc.__name__
    if len(axes) > 1 and ufunc not in (np.minimum, np.maximum, np.fmin, np.fmax):
        raise ValueError(f"reduction operation {name} is not reorderable, so it takes one axis")
    if initial is None:
        if where is not None and where is not True:
            raise ValueError(f"reduction operation {name} has no identity, so where needs initial")
        if (a.size if len(axes) == a.ndim else product([a.shape[k] for k in axes])) == 0:
            raise ValueError(f"zero-size array to reduction operation {name} which has no identity")


def _moved_last(a: Any, axes: Any) -> Any:
    return transpose(a, (*[k for k in range(a.ndim) if k not in axes], *sorted(axes)))


def _finish(result: Any, axes: Any, ndim: Any, keepdims: Any, out: Any) -> Any:
    if constant(keepdims) and ndim > 0:
        result = asarray(result)[tuple([None if k in axes else slice(None) for k in range(ndim)])]
    if out is None:
        return result
    if out.shape != result.shape:
        raise ValueError(f"the output has shape {out.shape}, but the reduction {result.shape}")
    assign(out, result)
    return out


def _reduce(
    ufunc: Any,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = None,
) -> Any:
    a = asarray(array)
    ndim = a.ndim
    axes = () if ndim == 0 and constant(axis) in (0, -1) else axes_of(axis, ndim)
    dtype = _total_type(
        ufunc,
        a.dtype,
        out.dtype
        if dtype is None and out is not None and out.dtype.kind == a.dtype.kind
        else dtype,
    )
    combiner = _combiner_of(ufunc, dtype)
    if ufunc.identity is None:
        _check_without_identity(ufunc, a, axes, initial, where)
    if a.dtype != dtype:
        a = convert(a, dtype)
    if combiner is None:
        mask = None if where is None else _moved_last(np.broadcast_to(where, a.shape), axes)
        result = _fold(ufunc, _moved_last(a, axes), len(axes), initial, mask)
        return _finish(result, axes, ndim, keepdims, out)
    inner = axes
    if selection_parts(a) is not None and axes and where is None:
        where, a = selection_parts(a)
        inner = tuple(range(a.ndim))
    if where is not None:
        a = np.where(where, a, convert(_neutral(ufunc, dtype), dtype))
    result = reduce(combiner, _moved_last(a, inner), len(inner))
    if initial is not None:
        result = ufunc(result, convert(initial, dtype))
    return _finish(result, axes, ndim, keepdims, out)


UFUNC_METHODS["reduce"] = _reduce


@implements(np.sum, method="sum")
def sum_(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = None,
) -> Any:
    return _reduce(np.add, a, axis, dtype, out, keepdims, initial, where)


@implements(np.prod, method="prod")
def prod(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = None,
) -> Any:
    is_shape = is_sequence(a) and a and all(type(item) is int for item in a)
    if is_shape and (axis, dtype, out, initial, where) == (None,) * 5 and not constant(keepdims):
        return np.int64(product(a))
    return _reduce(np.multiply, a, axis, dtype, out, keepdims, initial, where)


@implements(np.min, np.amin, method="min")
def min_(
    a: Any,
    axis: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = None,
) -> Any:
    return _reduce(np.minimum, a, axis, None, out, keepdims, initial, where)


@implements(np.max, np.amax, method="max")
def max_(
    a: Any,
    axis: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = None,
) -> Any:
    return _reduce(np.maximum, a, axis, None, out, keepdims, initial, where)


@implements(np.any, method="any")
def any_(
    a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, *, where: Any = None
) -> Any:
    return _reduce(np.logical_or, a, axis, bool, out, keepdims, None, where)


@implements(np.all, method="all")
def all_(
    a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, *, where: Any = None
) -> Any:
    return _reduce(np.logical_and, a, axis, bool, out, keepdims, None, where)


@implements(np.count_nonzero)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return sum_(convert(asarray(a), bool), axis, keepdims=keepdims)


@implements(np.mean, method="mean")
def mean(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    *,
    where: Any = None,
) -> Any:
    a = asarray(a)
    ndim = a.ndim
    axes = axes_of(axis, ndim)
    count = a.size if len(axes) == ndim else product([a.shape[k] for k in axes])
    if where is not None:
        count = sum_(np.broadcast_to(where, a.shape), axes)
    result = np.dtype((float if a.dtype.kind in "biu" else a.dtype) if dtype is None else dtype)
    is_half = dtype is None and result.itemsize == 2
    total = _reduce(np.add, a, axes, np.float32 if is_half else result, where=where)
    average = total / count
    return _finish(
        average if average.dtype == result else convert(average, result), axes, ndim, keepdims, out
    )


def _position_of(extreme: Any, a: Any, axis: Any, out: Any, keepdims: Any) -> Any:
    a = asarray(a)
    ndim = a.ndim
    axes = axes_of(axis, ndim)
    if axis is None or ndim == 0:
        a, axis = a.reshape(-1), 0
    axis = axis_of(axis, a.ndim)
    length = a.shape[axis]
    if length == 0:
        raise ValueError("attempt to get argmin or argmax of an empty sequence")
    is_found = (a == extreme(a, axis, keepdims=True)) | (a != a)
    positions = count_up(length)[(..., *[None] * (a.ndim - axis - 1))]
    first = min_(np.where(is_found, positions, length), axis)
    return _finish(first.copy() if first.ndim > 1 else first, axes, ndim, keepdims, out)


@implements(np.argmin, method="argmin")
def argmin(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
    return _position_of(min_, a, axis, out, keepdims)


@implements(np.argmax, method="argmax")
def argmax(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
    return _position_of(max_, a, axis, out, keepdims)
