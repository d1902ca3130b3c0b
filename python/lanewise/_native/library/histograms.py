"""Counting values into bins."""

from typing import Any

import numpy as np

from lanewise._native.library.axes import Array, Scalar
from lanewise._native.primitives import constant, convert, index, remark
from lanewise._native.registry import implements

# A band has this many values for each of its bins, and some more, so that merging costs little.
VALUES_PER_BIN = 8
LEAST_BAND = 8192
MOST_BANDS = 128


def totals(a: Array, weights: Array, count: int, add: Any, *details: Any) -> Array:
    """Add up each bin's weights, in double precision, or count its members.

    The values go in bands, each with bins of its own, so that bands run in parallel. Their number
    follows from the sizes alone, and so a sum does not depend on the threads.
    """
    a = a.reshape(-1)
    weights = None if weights is None else weights.reshape(-1)
    dtype = np.dtype(np.int64) if weights is None else np.result_type(weights, np.float64)
    bands = min(len(a) // (VALUES_PER_BIN * count + LEAST_BAND) + 1, MOST_BANDS)
    length = len(a) // bands + 1
    remark("the values go in bands, each with private bins")
    partial = np.zeros((bands, count), dtype)
    for band in range(bands):
        for k in range(max(band * length, 0), min((band + 1) * length, len(a))):
            weight = 1 if weights is None else dtype.type(weights[k])
            add(partial[band], a[k], weight, *details)
    return partial.sum(axis=0)


def add_by_number(sums: Array, number: Scalar, weight: Scalar) -> None:
    sums[max(int(number), 0)] += weight


@implements(np.bincount)
def bincount(x: Array, weights: Array = None, minlength: int = 0) -> Array:
    x = np.asarray(x)
    if x.ndim != 1:
        raise ValueError("np.bincount takes an array of one dimension")
    if x.dtype.kind not in "biu":
        raise TypeError(f"Cannot cast array data from {x.dtype} to int64")
    bins = x.astype(np.int64)
    if minlength < 0:
        raise ValueError("'minlength' must not be negative")
    if np.min(bins, initial=0) < 0:
        raise ValueError("'list' argument must have no negative elements")
    if weights is not None:
        weights = np.asarray(weights)
        if weights.shape != x.shape:
            raise ValueError("The weights and list don't have the same length.")
    return totals(
        bins, weights, max(int(np.max(bins, initial=-1)) + 1, int(minlength)), add_by_number
    )


def outer_edges(a: Array, limits: Any) -> tuple[Scalar, Scalar]:
    if limits is None:
        exact = np.result_type(a, 1.0).type
        low, high = exact(0), exact(1)
        if a.size > 0:
            low, high = exact(np.min(a)), exact(np.max(a))
    else:
        low, high = limits[0] * 1.0, limits[1] * 1.0
    if low > high:
        raise ValueError("max must be larger than min in range parameter.")
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError("the range of a histogram is not finite")
    if low == high:
        low, high = low - 0.5, high + 0.5
    return low, high


def even_edges(a: Array, count: int, low: Scalar, high: Scalar) -> Array:
    edges = np.empty(count + 1, np.result_type(low, high, a))
    edges[:] = np.linspace(low, high, count + 1)
    if np.any(edges[:-1] >= edges[1:]):
        raise ValueError(f"Too many bins for data range. Cannot create {count} finite-sized bins.")
    return edges


def add_evenly(
    sums: Array, value: Scalar, weight: Scalar, edges: Array, low: Scalar, high: Scalar, clips: bool
) -> None:
    if not clips or low <= value <= high:
        count, x = len(edges) - 1, edges.dtype.type(value)
        guess = index(convert((x - low) * (count / (high - low)), np.int64))
        if 0 <= guess < count and edges[guess] <= x < edges[guess + 1]:
            sums[guess] += weight
        else:
            sums[bin_near_edge(x, edges, low, high)] += weight


def bin_near_edge(x: Scalar, edges: Array, low: Scalar, high: Scalar) -> Any:
    """Mend the estimate that NumPy makes, which rounding can leave one bin out."""
    last = len(edges) - 2
    guess = max(min(index(convert((x - low) / (high - low) * (last + 1), np.int64)), last), 0)
    return guess - int(x < edges[guess]) + int(x >= edges[guess + 1] and guess < last)


def given_bins(a: Array, edges: Array) -> Array:
    if np.any(edges[:-1] > edges[1:]):
        raise ValueError("`bins` must increase monotonically, when an array")
    count = len(edges) - 1
    bins = np.minimum(np.searchsorted(edges, a, side="right"), count) - 1
    return np.where((a >= edges[0]) & (a <= edges[-1]), bins, count)


@implements(np.histogram)
def histogram(
    a: Array, bins: Any = 10, range: Any = None, density: Any = None, weights: Array = None
) -> tuple[Array, Array]:
    a = np.asarray(a)
    if isinstance(bins, str):
        raise TypeError("lw.native supports np.histogram with a count of bins or with edges")
    if weights is not None:
        weights = np.asarray(weights)
        if weights.shape != a.shape:
            raise ValueError("weights should have the same shape as a.")
    if np.ndim(bins) == 0:
        if index(bins) < 1:
            raise ValueError("`bins` must be positive, when an integer")
        low, high = outer_edges(a, range)
        edges = even_edges(a, index(bins), low, high)
        counts = totals(a, weights, len(edges), add_evenly, edges, low, high, range is not None)
    else:
        edges = np.asarray(bins)
        counts = totals(given_bins(a, edges), weights, len(edges), add_by_number)
    counts = counts[:-1].astype(np.int64 if weights is None else weights.dtype)
    if constant(density):
        return counts / np.diff(edges).astype(np.float64) / np.sum(counts), edges
    return counts, edges
