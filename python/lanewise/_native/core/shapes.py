"""Views with other shapes."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanewise._native.core.creation import asarray, ascontiguousarray, copy_, is_sequence
from lanewise._native.core.layout import axis_order, compact_strides, is_compact, is_one, isfortran
from lanewise._native.primitives import (
    agree,
    constant,
    greater_of,
    index,
    is_static,
    known,
    may_overlap,
    rearranged,
    restride,
    select,
    strides,
)
from lanewise._native.registry import implements, static


@static
def _normalized(axis: Any, ndim: int) -> int:
    if not -ndim <= axis.__index__() < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return int(axis) % ndim


@static
def _all_normalized(axes: Any, ndim: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(ndim))
    found = tuple(_normalized(axis, ndim) for axis in (axes if isinstance(axes, tuple) else [axes]))
    if len(set(found)) != len(found):
        raise ValueError("duplicate value in 'axis'")
    return found


def axis_of(axis: Any, ndim: Any) -> Any:
    """Return an axis as a constant that is not negative."""
    return _normalized(constant(axis), ndim)


def axes_of(axes: Any, ndim: Any) -> Any:
    """Return one axis or several as a tuple, or all of them for None."""
    return _all_normalized(constant(axes), ndim)


def product(extents: Any) -> Any:
    result = 1
    for extent in extents:
        result = result * extent
    return result


@implements(np.transpose)
def transpose(a: Any, axes: Any = None) -> Any:
    a = asarray(a)
    order = tuple(range(a.ndim))[::-1] if axes is None else axes_of(axes, a.ndim)
    if len(order) != a.ndim:
        raise ValueError("axes don't match array")
    shape = a.shape
    places = [order.index(axis) for axis in range(len(order))]
    return rearranged(a, [shape[axis] for axis in order], places, False)


@implements(method="transpose")
def _transpose_method(a: Any, *axes: Any) -> Any:
    return transpose(a, (axes[0] if len(axes) == 1 else axes) if axes else None)


@implements(attribute="T")
def _reversed_axes(a: Any) -> Any:
    return transpose(a) if isinstance(a, np.ndarray) else a


@implements(np.swapaxes, method="swapaxes")
def swapaxes(a: Any, axis1: Any, axis2: Any) -> Any:
    first, second = axis_of(axis1, a.ndim), axis_of(axis2, a.ndim)
    return transpose(a, [{first: second, second: first}.get(k, k) for k in range(a.ndim)])


@implements(attribute="mT")
def _matrix_transpose(a: Any) -> Any:
    return swapaxes(a, -1, -2)


@implements(np.flip)
def flip(m: Any, axis: Any = None) -> Any:
    m = asarray(m)
    axes = axes_of(axis, m.ndim)
    return m[tuple([slice(None, None, -1 if k in axes else 1) for k in range(m.ndim)])]


@implements(np.expand_dims)
def expand_dims(a: Any, axis: Any) -> Any:
    a = asarray(a)
    ndim = a.ndim + (len(axis) if is_sequence(axis) else 1)
    axes = axes_of(axis, ndim)
    return a[tuple([None if k in axes else slice(None) for k in range(ndim)])]


@implements(np.broadcast_to)
def broadcast_to(array: Any, shape: Any) -> Any:
    array = asarray(array)
    shape = np.empty_like(array, shape=shape).shape
    added = len(shape) - array.ndim
    if added < 0:
        raise ValueError("input operand has more dimensions than allowed by the axis remapping")
    axes = [
        added + axis if agree(extent, shape[added + axis]) else (None if agree(extent, 1) else -1)
        for axis, extent in enumerate(array.shape)
    ]
    if -1 not in axes:
        return rearranged(array, shape, axes, True)
    steps = [0] * added
    for extent, wanted, step in zip(array.shape, shape[added:], strides(array)):
        if (extent != wanted) & (extent != 1):
            raise ValueError(f"cannot broadcast an array of shape {array.shape} to {shape}")
        steps.append(step * (extent != 1))
    return rearranged(restride(array, shape, steps), shape, range(len(shape)), True)


def diagonal_view(a: Any, offset: Any, axis1: Any, axis2: Any, is_read_only: Any) -> Any:
    if a.ndim < 2:
        raise ValueError("diag requires an array of at least two dimensions")
    pair = axes_of((axis1, axis2), a.ndim)
    a = transpose(a, (*[k for k in range(a.ndim) if k not in pair], *pair))
    a = a[..., greater_of(-offset, 0) :, greater_of(offset, 0) :]
    shape = (*a.shape[:-2], min(a.shape[-2:]))
    return rearranged(a, shape, (*range(a.ndim - 1), a.ndim - 2), is_read_only)


@implements(np.diagonal, method="diagonal")
def diagonal(a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1) -> Any:
    return diagonal_view(asarray(a), offset, axis1, axis2, True)


def _complete_shape(size: Any, wanted: Any) -> Any:
    """Return the shape with its unknown extent worked out, once it is known to have this size."""
    is_many = is_sequence(wanted) or wanted.ndim > 0
    shape = [index(extent) for extent in (wanted if is_many else (wanted,))]
    is_open = [known(extent < 0) for extent in shape]
    if sum(is_open) > 1:
        raise ValueError("can only specify one unknown dimension")
    rest = product([1 if flag else extent for extent, flag in zip(shape, is_open)])
    if is_static(is_open) and any(is_open) and is_static(rest) and rest == 1:
        return [size if flag else 1 for flag in is_open]
    if (sum(is_open) == 1) & (rest == 0):
        raise ValueError(f"cannot reshape array of size {size} into shape {tuple(shape)}")
    missing = size // greater_of(rest, 1)
    result = [missing if flag else extent for extent, flag in zip(shape, is_open)]
    # A product in floats shows up one that wraps around to the right size.
    if (product(result) != size) | (product([float(extent) for extent in result]) > 2.0**63):
        raise ValueError(f"cannot reshape array of size {size} into shape {tuple(shape)}")
    return [greater_of(extent, 0) for extent in result]


def strides_for(a: Any, shape: Any) -> Any:
    """Return whether the array has a view of another shape, and that view's strides.

    It has if, wherever two neighbouring axes do not run on in memory, the new shape has a boundary
    too. A new axis then has the stride of the old one in which its first step falls.
    """
    spans = [product(shape[axis + 1 :]) for axis in range(len(shape))]
    steps = [compact_strides(a, (1,))[0]] * len(shape)
    fits, span, next_stride = True, 1, 0
    for extent, stride in zip(a.shape[::-1], strides(a)[::-1]):
        is_boundary = sum([own == span for own in spans]) > 0
        fits = fits & ((extent == 1) | (span == 1) | (stride == next_stride) | is_boundary)
        steps = [
            select((extent != 1) & (own >= span), stride * (own // greater_of(span, 1)), step)
            for own, step in zip(spans, steps)
        ]
        next_stride = select(extent == 1, next_stride, stride * extent)
        span = span * extent
    return fits | (a.size == 0), steps


@implements(np.reshape)
def reshape(a: Any, shape: Any = None, order: Any = "C", *, newshape: Any = None) -> Any:
    a = asarray(a)
    shape = _complete_shape(a.size, newshape if shape is None else shape)
    if order == "F" or (order == "A" and constant(isfortran(a))):
        return reshape(a.T, shape[::-1]).T
    if order not in ("C", "A", None):
        raise ValueError(f"order {order!r} is not permitted for reshaping")
    old = [axis for axis, extent in enumerate(a.shape) if not is_one(extent)]
    new = [axis for axis, extent in enumerate(shape) if not is_one(extent)]
    if len(old) == len(new) <= 1:
        return rearranged(a, shape, [new[0] if k in old else None for k in range(a.ndim)], False)
    if is_compact(a):
        return restride(a, shape, compact_strides(a, shape))
    fits, steps = strides_for(a, shape)
    if known(fits):
        return restride(a, shape, steps)
    return restride(copy_(a, "C"), shape, compact_strides(a, shape))


@implements(method="reshape")
def _reshape_method(a: Any, *shape: Any, order: Any = "C") -> Any:
    return reshape(a, shape[0] if len(shape) == 1 else shape, order)


def _in_reading_order(a: Any, order: Any) -> Any:
    a = asarray(a)
    return a if order == "C" else transpose(a, axis_order(order, a.ndim, a))


@implements(np.ravel, method="ravel")
def ravel(a: Any, order: Any = "C") -> Any:
    return reshape(ascontiguousarray(_in_reading_order(a, order)), -1)


@implements(method="flatten")
def flatten(a: Any, order: Any = "C") -> Any:
    return reshape(copy_(_in_reading_order(a, order), "C"), -1)


@implements(np.shares_memory, np.may_share_memory)
def shares_memory(a: Any, b: Any, /) -> Any:
    if may_overlap(asarray(a), asarray(b)):
        raise TypeError("a native function can tell only that unrelated arrays share no memory")
    return False
