"""Sorting and searching. NaN comes after every number."""

import numpy as np

from lanewise._native.core.shapes import axes_of, product
from lanewise._native.library.axes import Array, Axes, Flag, Scalar, with_axis
from lanewise._native.primitives import constant, copy_as, order_of
from lanewise._native.registry import implements


def precedes(a: Scalar, b: Scalar) -> Scalar:
    if np.result_type(a, b).kind == "c":
        raise TypeError("lw.native does not order complex numbers")
    return (a < b) | ((b != b) & (a == a))


def merge_sort(keys: Array, order: Array) -> None:
    """Fill `order` with the stable order of `keys`, by merging runs of doubling length."""
    count = len(keys)
    merged = np.empty(count, np.int64)
    order[:] = np.arange(count)
    run = 1
    while run < count:
        for begin in range(0, count, 2 * run):
            middle, end = min(begin + run, count), min(begin + 2 * run, count)
            left, right = begin, middle
            for place in range(begin, end):
                if left == middle or (
                    right < end and precedes(keys[order[right]], keys[order[left]])
                ):
                    merged[place] = order[right]
                    right += 1
                else:
                    merged[place] = order[left]
                    left += 1
        order[:] = merged
        run *= 2


def ordered(a: Array, axis: int | None, values: bool) -> Array:
    a, k = with_axis(a, axis)
    lines = np.swapaxes(a, k, -1)
    keys = lines.reshape(product(lines.shape[:-1]), lines.shape[-1])
    order = np.empty(keys.shape, np.int64)
    for row in range(len(keys)):
        merge_sort(keys[row], order[row])
    result = keys[np.arange(len(keys))[:, None], order] if values else order
    result = np.swapaxes(result.reshape(lines.shape), k, -1)
    if result.ndim == 1:
        return result
    return copy_as(result, result.shape, result.dtype, order_of(a) if values else ())


@implements(np.argsort, method="argsort")
def argsort(a: Array, axis: int | None = -1, kind: str | None = None) -> Array:
    """Every `kind` gives the stable order."""
    return ordered(a, axis, values=False)


@implements(np.sort)
def sort(a: Array, axis: int | None = -1, kind: str | None = None) -> Array:
    return ordered(a, axis, values=True)


@implements(method="sort")
def sort_in_place(a: Array, axis: int = -1, kind: str | None = None) -> None:
    a[...] = sort(a, axis)


@implements(np.unique)
def unique(ar: Array) -> Array:
    values = sort(ar, None)
    is_new = np.ones(len(values), bool)
    is_new[1:] = precedes(values[:-1], values[1:])
    return values[is_new]


@implements(np.median)
def median(a: Array, axis: Axes = None, *, keepdims: Flag = False) -> Array:
    a = np.asarray(a)
    axes = axes_of(axis, a.ndim)
    kept = [k for k in range(a.ndim) if k not in axes]
    count = product([a.shape[k] for k in axes])
    if constant(keepdims):
        shape = [1 if k in axes else a.shape[k] for k in range(a.ndim)]
    else:
        shape = [a.shape[k] for k in kept]
    lines = sort(np.transpose(a, (*kept, *axes)).reshape((*shape, count)))
    middle = np.mean(lines[..., (count - 1) // 2 : count // 2 + 1], axis=-1)
    return np.where(np.any(lines[..., -1:] != lines[..., -1:], axis=-1), np.nan, middle)[()]


@implements(np.searchsorted, method="searchsorted")
def searchsorted(a: Array, v: Array, side: str = "left") -> Array:
    if side != "left" and side != "right":
        raise ValueError("search side must be 'left' or 'right'")
    a, v = np.asarray(a), np.asarray(v)
    if a.ndim != 1:
        raise ValueError("np.searchsorted searches an array of one dimension")
    wanted = np.ravel(v)
    places = np.empty(len(wanted), np.int64)
    for i in range(len(wanted)):
        low, high = 0, len(a)
        while low < high:
            middle = (low + high) >> 1
            if side == "left":
                beyond = precedes(a[middle], wanted[i])
            else:
                beyond = ~precedes(wanted[i], a[middle])
            if beyond:
                low = middle + 1
            else:
                high = middle
        places[i] = low
    return places[0] if v.ndim == 0 else places.reshape(v.shape)


@implements(np.interp)
def interp(x: Array, xp: Array, fp: Array) -> Array:
    knots, values = np.asarray(xp, np.float64), np.asarray(fp, np.result_type(fp, np.float64))
    if len(knots) == 0 or knots.shape != values.shape:
        raise ValueError("np.interp needs as many values as sample points, and at least one")
    x = np.clip(np.asarray(x, np.float64), knots[0], knots[-1])
    before = np.maximum(searchsorted(knots, x, "right") - 1, 0)
    after = np.minimum(before + 1, len(knots) - 1)
    slope = (values[after] - values[before]) / (knots[after] - knots[before])
    between = slope * (x - knots[before]) + values[before]
    return np.where(x == knots[before], values[before], between)[()]
