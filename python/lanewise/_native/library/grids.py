"""Evenly spaced values, and grids of them."""

import operator
from typing import Any

import numpy as np

from lanewise._native.library.axes import Array, Scalar, pointing
from lanewise._native.primitives import constant
from lanewise._native.registry import implements


@implements(np.linspace)
def linspace(
    start: Scalar,
    stop: Scalar,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
) -> Array:
    if operator.index(num) < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    working = np.result_type(start, stop, 1.0)
    first, last = working.type(start), working.type(stop)
    intervals = int(num) - 1 if endpoint else int(num)
    span = last - first
    step = span / max(intervals, 1)
    index = np.arange(int(num))[(..., *[None] * span.ndim)]
    ramp = index.astype(working)
    # A step may underflow where the span does not.
    values = (
        np.where(
            np.any(step == 0) if span.ndim else step == 0,
            ramp / max(intervals, 1) * span,
            ramp * step,
        )
        + first
    )
    values = np.where((index == intervals) & (index > 0), last, values)
    if dtype is not None:
        if np.issubdtype(dtype, np.integer):
            values = np.floor(values)
        values = values.astype(dtype)
    if constant(retstep):
        return values, step if intervals > 0 else step * np.nan
    return values


def stacked_grids(lines: list[Array], dtype: Any) -> Array:
    grids = np.empty((len(lines), *[len(line) for line in lines]), dtype)
    for axis, line in enumerate(lines):
        grids[axis] = pointing(line, axis, len(lines))
    return grids


def grid_line(bounds: slice) -> Array:
    start = 0 if bounds.start is None else bounds.start
    step = 1 if bounds.step is None else bounds.step
    if np.result_type(step).kind == "c":  # A count of points, of which the last is the stop.
        count = int(abs(step))
        return np.arange(count) * ((bounds.stop - start) / max(count - 1, 1)) + start
    return np.arange(start, bounds.stop, step)


@implements(type(np.mgrid).__getitem__)
def grid(self: Any, key: Any) -> Any:
    if not isinstance(key, tuple):
        return grid_line(key)
    lines = [grid_line(bounds) for bounds in key]
    dtype = np.result_type(*lines)
    if self.sparse:
        return tuple([pointing(x.astype(dtype), k, len(lines)) for k, x in enumerate(lines)])
    return stacked_grids(lines, dtype)


@implements(np.indices)
def indices(dimensions: tuple[int, ...], dtype: Any = int) -> Array:
    return stacked_grids([np.arange(extent) for extent in dimensions], dtype)


@implements(np.meshgrid)
def meshgrid(*xi: Array, sparse: bool = False, indexing: str = "xy") -> tuple[Array, ...]:
    if indexing != "xy" and indexing != "ij":
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    swapped = indexing == "xy" and len(xi) > 1
    order = [1 - k if swapped and k < 2 else k for k in range(len(xi))]
    lines = [np.ravel(x) for x in xi]
    grids = [pointing(line, axis, len(xi)) for line, axis in zip(lines, order)]
    if not constant(sparse):
        shape = tuple([len(lines[k]) for k in order])
        grids = [np.broadcast_to(line, shape) for line in grids]
    return tuple([line.copy() for line in grids])


@implements(np.ix_)
def ix_(*args: Array) -> tuple[Array, ...]:
    lines = [np.asarray(line) for line in args]
    lines = [np.flatnonzero(line) if line.dtype.kind == "b" else line for line in lines]
    return tuple([pointing(line, k, len(lines)) for k, line in enumerate(lines)])
