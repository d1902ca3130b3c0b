"""Moving, repeating and padding elements."""

from typing import Any

import numpy as np

from lanewise._native.core.shapes import axes_of, axis_of
from lanewise._native.library.axes import Array, Axes, along, replaced, with_axis
from lanewise._native.library.joining import at_least
from lanewise._native.primitives import constant, order_of
from lanewise._native.registry import implements, static


@implements(np.flipud)
def flipud(m: Array) -> Array:
    if np.ndim(m) < 1:
        raise ValueError("Input must be >= 1-d.")
    return np.asarray(m)[::-1]


@implements(np.fliplr)
def fliplr(m: Array) -> Array:
    if np.ndim(m) < 2:
        raise ValueError("Input must be >= 2-d.")
    return np.asarray(m)[:, ::-1]


@static
def moved_order(ndim: int, sources: Axes, destinations: Axes) -> tuple[int, ...]:
    if len(sources) != len(destinations):
        raise ValueError("`source` and `destination` must name as many axes")
    placed = dict(zip(destinations, sources))
    others = (k for k in range(ndim) if k not in sources)
    return tuple(placed[k] if k in placed else next(others) for k in range(ndim))


@implements(np.moveaxis)
def moveaxis(a: Array, source: Axes, destination: Axes) -> Array:
    return a.transpose(moved_order(a.ndim, axes_of(source, a.ndim), axes_of(destination, a.ndim)))


@implements(np.squeeze, method="squeeze")
def squeeze(a: Array, axis: Axes = None) -> Array:
    axes = axes_of(axis, a.ndim)
    if axis is None:
        axes = [k for k in axes if constant(a.shape[k] == 1)]
    for k in axes:
        if a.shape[k] != 1:
            raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
    return a[(*[0 if k in axes else slice(None) for k in range(a.ndim)], ...)]


def check_integers(given: Any) -> None:
    if isinstance(given, np.ndarray) and given.ndim > 0 and given.dtype.kind not in "biu":
        raise TypeError(f"Cannot cast array data from {given.dtype} to int64")


@implements(np.take, method="take")
def take(a: Array, indices: Array, axis: int | None = None) -> Array:
    check_integers(indices)
    a, k = with_axis(a, axis)
    return a[along(k, np.asarray(indices).astype(np.int64))]


def repeated_unevenly(a: Array, k: int, counts: Array) -> Array:
    counts = np.broadcast_to(counts, (a.shape[k],))
    result = np.empty(replaced(a.shape, k, int(np.sum(counts))), a.dtype)
    begin = 0
    for i in range(a.shape[k]):
        end = begin + int(counts[i])
        result[along(k, slice(begin, end))] = a[along(k, slice(i, i + 1))]
        begin = end
    return result


@implements(np.repeat, method="repeat")
def repeat(a: Array, repeats: Any, axis: int | None = None) -> Array:
    check_integers(repeats)
    a, k = with_axis(a, axis)
    if np.ndim(repeats) > 0:
        if np.any(np.asarray(repeats) < 0):
            raise ValueError("repeats may not contain negative values.")
        return repeated_unevenly(a, k, np.asarray(repeats))
    result = np.empty((*a.shape[: k + 1], int(repeats), *a.shape[k + 1 :]), a.dtype)
    result[...] = a[along(k + 1, None)]
    return result.reshape(replaced(a.shape, k, a.shape[k] * int(repeats)))


@implements(np.tile)
def tile(A: Array, reps: Any) -> Array:
    counts = [*reps] if isinstance(reps, (tuple, list)) else [reps]
    A = at_least(len(counts), A)
    counts = [1 for _ in range(A.ndim - len(counts))] + counts
    shape: list[int] = []
    spread: list[Any] = []
    for count, extent in zip(counts, A.shape):
        shape = [*shape, count, extent]
        spread = [*spread, None, slice(None)]
    result = np.empty(tuple(shape), A.dtype)
    result[...] = A[tuple(spread)]
    return result.reshape(tuple([count * extent for count, extent in zip(counts, A.shape)]))


def rolled(a: Array, shift: int, k: int) -> Array:
    extent = a.shape[k]
    wrapped = int(shift) % max(extent, 1)
    result = np.empty_like(a)
    result[along(k, slice(wrapped, extent))] = a[along(k, slice(0, extent - wrapped))]
    result[along(k, slice(0, wrapped))] = a[along(k, slice(extent - wrapped, extent))]
    return result


@implements(np.roll)
def roll(a: Array, shift: Any, axis: Axes = None) -> Array:
    a = np.asarray(a)
    shifts = [*shift] if isinstance(shift, (tuple, list)) else [shift]
    if axis is None:
        return rolled(np.ravel(a), sum(shifts), 0).reshape(a.shape)
    axes = [axis_of(k, a.ndim) for k in (axis if isinstance(axis, (tuple, list)) else [axis])]
    if len(shifts) != len(axes) and len(shifts) != 1 and len(axes) != 1:
        raise ValueError("'shift' and 'axis' should have the same length")
    for i in range(max(len(shifts), len(axes))):
        a = rolled(a, shifts[i % len(shifts)], axes[i % len(axes)])
    return a


def pair_for_each_axis(widths: Any, ndim: int) -> list[tuple[Any, Any]]:
    if not isinstance(widths, (tuple, list)):
        return [(widths, widths) for _ in range(ndim)]
    if not isinstance(widths[0], (tuple, list)):
        widths = [widths]
    if len(widths) != 1 and len(widths) != ndim:
        raise ValueError(f"cannot pad {ndim} axes with {len(widths)} pairs")
    if any(len(pair) > 2 for pair in widths):
        raise ValueError("np.pad takes one or two values for each axis")
    return [(widths[k % len(widths)][0], widths[k % len(widths)][-1]) for k in range(ndim)]


def sources_of_padding(position: Array, extent: int, mode: str) -> Array:
    """Return the element that each position outside or inside an axis takes its value from."""
    if mode == "edge":
        return np.clip(position, 0, extent - 1)
    if mode == "wrap":
        return position % extent
    if mode == "symmetric":
        phase = position % (2 * extent)
        return np.minimum(phase, 2 * extent - 1 - phase)
    if mode == "reflect":
        phase = position % max(2 * extent - 2, 1)
        return np.minimum(phase, 2 * extent - 2 - phase)
    raise TypeError("lw.native pads by 'constant', 'edge', 'wrap', 'symmetric' or 'reflect'")


@implements(np.pad)
def pad(array: Array, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    a = np.asarray(array)
    widths = pair_for_each_axis(pad_width, a.ndim)
    for before, after in widths:
        if before < 0 or after < 0:
            raise ValueError("index can't contain negative values")
    inside = tuple([slice(w[0], w[0] + extent) for w, extent in zip(widths, a.shape)])
    shape = tuple([w[0] + extent + w[1] for w, extent in zip(widths, a.shape)])
    result = np.empty(shape, a.dtype, "F" if order_of(a) == tuple(range(a.ndim))[::-1] else "C")
    result[inside] = a
    values = pair_for_each_axis(constant_values, a.ndim)
    for k in range(a.ndim):
        # The axes before this one are padded already, which fills the corners.
        slab = result[(*[slice(None) for _ in range(k + 1)], *inside[k + 1 :])]
        (before, after), extent = widths[k], a.shape[k]
        head, tail = along(k, slice(0, before)), along(k, slice(before + extent, None))
        if mode == "constant":
            slab[head], slab[tail] = values[k]
        else:
            if extent == 0 and before + after > 0:
                raise ValueError(f"can't extend empty axis {k} using modes other than 'constant'")
            earlier = sources_of_padding(np.arange(before) - before, extent, mode)
            later = sources_of_padding(np.arange(after) + extent, extent, mode)
            slab[head] = slab[along(k, before + earlier)]
            slab[tail] = slab[along(k, before + later)]
    return result
