"""Diagonals, triangles and norms."""

from typing import Any

import numpy as np

from lanewise._native.core.shapes import axes_of
from lanewise._native.library.axes import Array, Axes, Flag
from lanewise._native.primitives import constant
from lanewise._native.registry import implements


def diagonal_numbers(rows: int, columns: int) -> Array:
    """Return, for each element of a matrix, how far above the main diagonal it is."""
    if rows < 0 or columns < 0:
        raise ValueError("negative dimensions are not allowed")
    return np.arange(columns) - np.arange(rows)[:, None]


@implements(np.eye)
def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = float, order: str = "C") -> Array:
    on_diagonal = diagonal_numbers(N, N if M is None else M) == k
    return on_diagonal.astype(float if dtype is None else dtype, order=order)


@implements(np.identity)
def identity(n: int, dtype: Any = None) -> Array:
    return eye(n, dtype=dtype)


@implements(np.tri)
def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = float) -> Array:
    return (diagonal_numbers(N, N if M is None else M) <= k).astype(dtype)


def diagonals_of(m: Array) -> Array:
    """A vector stands for the square matrix that has it in every row."""
    return diagonal_numbers(m.shape[-2 if m.ndim > 1 else -1], m.shape[-1])


@implements(np.triu)
def triu(m: Array, k: int = 0) -> Array:
    m = np.asarray(m)
    return np.where(diagonals_of(m) >= k, m, m.dtype.type(0))


@implements(np.tril)
def tril(m: Array, k: int = 0) -> Array:
    m = np.asarray(m)
    return np.where(diagonals_of(m) <= k, m, m.dtype.type(0))


@implements(np.diag)
def diag(v: Array, k: int = 0) -> Array:
    v = np.asarray(v)
    if v.ndim == 2:
        return np.diagonal(v, k)
    if v.ndim != 1:
        raise ValueError("Input must be 1- or 2-d.")
    side = len(v) + abs(k)
    result = np.zeros((side, side), v.dtype)
    index = np.arange(len(v))
    result[index + max(-k, 0), index + max(k, 0)] = v
    return result


@implements(np.trace, method="trace")
def trace(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Array:
    return np.sum(np.diagonal(a, offset, axis1, axis2), axis=-1, dtype=dtype)


def squared_magnitude(x: Array) -> Array:
    if x.dtype.kind == "c":
        return x.real * x.real + x.imag * x.imag
    return x * x


@implements(np.linalg.norm)
def norm(x: Array, ord: Any = None, axis: Axes = None, keepdims: Flag = False) -> Array:
    x = np.asarray(x)
    if x.dtype.kind in "biu":
        x = x.astype(np.float64)
    rank = len(axes_of(axis, x.ndim))
    frobenius = ord is None or (isinstance(ord, str) and ord == "fro" and rank == 2)
    if frobenius:
        return np.sqrt(np.sum(squared_magnitude(x), axis=axis, keepdims=keepdims))
    if rank != 1 or isinstance(ord, str):
        raise TypeError("lw.native supports the norms of vectors, and Frobenius's of matrices")
    ord = constant(ord) if isinstance(ord, int) else ord
    size = np.abs(x)
    if ord == np.inf:
        return np.max(size, axis=axis, keepdims=keepdims, initial=0)
    if ord == -np.inf:
        return np.min(size, axis=axis, keepdims=keepdims)
    if ord == 0:
        return np.sum((x != 0).astype(size.dtype), axis=axis, keepdims=keepdims)
    power = float(ord)
    return np.sum(size**power, axis=axis, keepdims=keepdims) ** (1 / power)


@implements(np.fill_diagonal)
def fill_diagonal(a: Array, val: Array) -> None:
    if a.ndim != 2:
        raise ValueError("lw.native fills the diagonal of a matrix only")
    index = np.arange(min(a.shape))
    a[index, index] = val if np.ndim(val) == 0 else np.ravel(val)[index % np.size(val)]
