"""Moments, and sums that run along an axis."""

from typing import Any

import numpy as np

from lanewise._native.core.shapes import axes_of, axis_of, product
from lanewise._native.library.axes import Array, Axes, Flag, along, pointing, with_axis
from lanewise._native.library.filters import conjugated
from lanewise._native.library.matrices import squared_magnitude
from lanewise._native.primitives import constant, is_static, known
from lanewise._native.registry import UFUNC_METHODS, implements, static


@implements(np.var, method="var")
def var(
    a: Array,
    axis: Axes = None,
    dtype: Any = None,
    out: Array = None,
    ddof: float = 0,
    keepdims: Flag = False,
) -> Array:
    a = np.asarray(a)
    deviation = a - np.mean(a, axis=axis, dtype=dtype, keepdims=True)
    count = product([a.shape[k] for k in axes_of(axis, a.ndim)])
    total = np.sum(squared_magnitude(deviation), axis=axis, dtype=dtype, keepdims=keepdims)
    # In double precision, since a count may exceed the range of a half.
    result = (total / np.float64(max(count - ddof, 0))).astype(total.dtype)
    return result if out is None else np.positive(result, out)


@implements(np.std, method="std")
def std(
    a: Array,
    axis: Axes = None,
    dtype: Any = None,
    out: Array = None,
    ddof: float = 0,
    keepdims: Flag = False,
) -> Array:
    return np.sqrt(var(a, axis, dtype, ddof=ddof, keepdims=keepdims), out)


@implements(np.average)
def average(a: Array, axis: Axes = None, weights: Array = None, *, keepdims: Flag = False) -> Array:
    a = np.asarray(a)
    if weights is None:
        return np.mean(a, axis=axis, keepdims=keepdims)
    weights = np.asarray(weights)
    dtype = np.result_type(a, weights)
    if a.dtype.kind in "biu":
        dtype = np.result_type(dtype, np.float64)
    if weights.ndim == a.ndim:
        if weights.shape != a.shape:
            raise TypeError("Axis must be specified when shapes of a and weights differ.")
    elif axis is None or weights.ndim != 1:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    else:
        k = axis_of(axis, a.ndim)
        if len(weights) != a.shape[k]:
            raise ValueError("Shape of weights must be consistent with shape of a along the axis.")
        weights = pointing(weights, k, a.ndim)
    weights = weights.astype(dtype)
    scale = np.sum(weights, axis=axis, keepdims=keepdims)
    if np.any(scale == 0):
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return np.sum(a * weights, axis=axis, keepdims=keepdims) / scale


def variables_in_rows(m: Array, rowvar: bool) -> Array:
    m = np.asarray(m)
    if m.ndim > 2:
        raise ValueError("m has more than 2 dimensions")
    if m.ndim < 2:
        return np.reshape(m, (1, m.size))
    return m if constant(rowvar) else m.T


@implements(np.cov)
def cov(
    m: Array, y: Array = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None
) -> Array:
    rows = variables_in_rows(m, rowvar)
    if y is not None:
        rows = np.concatenate((rows, variables_in_rows(y, rowvar)))
    rows = rows.astype(np.result_type(rows, np.float64))
    lost = (0 if bias else 1) if ddof is None else ddof
    centred = rows - np.mean(rows, axis=1, keepdims=True)
    result = (centred @ conjugated(centred.T)) * (1 / np.float64(max(rows.shape[1] - lost, 0)))
    is_single = known(len(result) == 1)
    return np.reshape(result, ()) if is_static(is_single) and is_single else result


@implements(np.corrcoef)
def corrcoef(x: Array, y: Array = None, rowvar: bool = True) -> Array:
    covariance = cov(x, y, rowvar)
    if covariance.ndim == 0:
        return covariance / covariance
    spread = np.sqrt(np.diagonal(covariance).real)
    result = covariance / spread[:, None] / spread
    if result.dtype.kind == "c":
        return np.clip(result.real, -1, 1) + 1j * np.clip(result.imag, -1, 1)
    return np.clip(result, -1, 1)


@implements(np.ptp)
def ptp(a: Array, axis: Axes = None, *, keepdims: Flag = False) -> Array:
    greatest: Array = np.max(a, axis=axis, keepdims=keepdims)
    return greatest - np.min(a, axis=axis, keepdims=keepdims)


@static
def total_type(ufunc: Any, dtype: Any) -> Any:
    return ufunc.accumulate(np.ones(1, dtype)).dtype


def accumulated(combine: Any, array: Array, axis: int | None = 0, dtype: Any = None) -> Array:
    a, k = with_axis(array, axis)
    result = a.astype(total_type(combine, a.dtype) if dtype is None else dtype)
    for i in range(1, result.shape[k]):
        result[along(k, i)] = combine(result[along(k, i - 1)], result[along(k, i)])
    return result


UFUNC_METHODS["accumulate"] = accumulated


@implements(np.cumsum, method="cumsum")
def cumsum(a: Array, axis: int | None = None, dtype: Any = None) -> Array:
    return accumulated(np.add, a, axis, dtype)


@implements(np.cumprod, method="cumprod")
def cumprod(a: Array, axis: int | None = None, dtype: Any = None) -> Array:
    return accumulated(np.multiply, a, axis, dtype)


@implements(np.diff)
def diff(a: Array, n: int = 1, axis: int = -1) -> Array:
    a, k = with_axis(a, axis)
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n}")
    for _ in range(constant(n)):
        later, earlier = a[along(k, slice(1, None))], a[along(k, slice(None, -1))]
        a = later != earlier if a.dtype.kind == "b" else later - earlier
    return a


@implements("scipy.special.softmax")
def softmax(x: Array, axis: Axes = None) -> Array:
    x = np.asarray(x)
    powers = np.exp(x - np.max(x, axis=axis, keepdims=True))
    return powers / np.sum(powers, axis=axis, keepdims=True)
