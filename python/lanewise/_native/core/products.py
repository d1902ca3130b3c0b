"""Matrix products and factorisations."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanewise._native.core.creation import asarray, promote
from lanewise._native.core.shapes import product
from lanewise._native.primitives import (
    agree,
    allocate,
    assign,
    convert,
    factorize,
    factors,
    is_in_memory,
    multiply_matrices,
    rearranged,
    reduce,
    uncopied,
)
from lanewise._native.registry import implements, static


def _as_type(a: Any, dtype: Any) -> Any:
    return a if a.dtype == dtype else convert(a, dtype)


def _batch_shape(*arrays: Any) -> Any:
    """Return the shape that the leading axes of stacks of matrices broadcast to."""
    total = np.zeros((), bool)
    for a in arrays:
        total = asarray(total | np.zeros(a.shape[:-2], bool))
    return total.shape


def _for_each_matrix(function: Any, target: Any, *stacks: Any) -> None:
    if target.ndim == 2:
        function(target, *stacks)
        return
    for k in range(len(target)):
        own = [
            a if a.ndim < target.ndim else a[k if agree(len(a), len(target)) else k * (len(a) != 1)]
            for a in stacks
        ]
        _for_each_matrix(function, target[k], *own)


def _multiply(target: Any, left: Any, right: Any) -> None:
    multiply_matrices(target, left, right)


def _sum_products(a: Any, b: Any) -> Any:
    """Sum along the last axis, which is known to match, without storing the products."""
    b = rearranged(b, a.shape[-1:], (0,), False)
    return reduce("or" if a.dtype == bool else "fma", a * b, 1)


def _unscaled(a: Any, b: Any) -> Any:
    if a.ndim == 1 and b.ndim == 1:
        return _sum_products(a, b)
    if a.ndim > 1 and not is_in_memory(a):
        if b.ndim == 1:
            return _sum_products(a, b)
        if b.ndim == 2 and agree(b.shape[1], 1):
            return _sum_products(a, b[:, 0])[..., None]
    if a.ndim == 1 or b.ndim == 1:
        return _unscaled(a[None], b)[..., 0, :] if a.ndim == 1 else _unscaled(a, b[:, None])[..., 0]
    if a.ndim > 2 and b.ndim == 2:  # One large product is faster than many small ones.
        rows = _unscaled(a.reshape(product(a.shape[:-1]), a.shape[-1]), b)
        return rows.reshape((*a.shape[:-1], b.shape[1]))
    batch = _batch_shape(a, b) if b.ndim > 2 else ()
    result = allocate((*batch, a.shape[-2], b.shape[-1]), a.dtype)
    _for_each_matrix(_multiply, result, a, b)
    return result


def _scaled(a: Any, b: Any) -> Any:
    """Move a number that multiplies a matrix to the result, so that the matrix is not copied."""
    if a.ndim > 1 and a.dtype.kind in "fc" and factors(a) is not None:
        scale, a = factors(a)
        return scale * _scaled(a, b)
    if b.ndim > 1 and b.dtype.kind in "fc" and factors(b) is not None:
        scale, b = factors(b)
        return scale * _scaled(a, b)
    return _unscaled(uncopied(a), uncopied(b))


@static
def _matmul_type(first: Any, second: Any) -> Any:
    """It has no loop for bfloat16, and so takes that of float32."""
    return promote(*[np.dtype(np.float32) if own.kind == "V" else own for own in (first, second)])


def _product(a: Any, b: Any, dtype: Any, out: Any) -> Any:
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("matmul: an operand does not have enough dimensions")
    if a.shape[-1] != b.shape[0 if b.ndim == 1 else -2]:
        raise ValueError(f"matmul: shapes {a.shape} and {b.shape} are not aligned")
    working = np.dtype(np.float32) if dtype.kind in "fV" and dtype.itemsize == 2 else dtype
    result = _as_type(_scaled(_as_type(a, working), _as_type(b, working)), dtype)
    return result if out is None else np.positive(result, out)


@implements(np.matmul)
def matmul(x1: Any, x2: Any, /, out: Any = None) -> Any:
    a, b = asarray(x1), asarray(x2)
    return _product(a, b, _matmul_type(a.dtype, b.dtype), out)


@implements(np.dot, method="dot")
def dot(a: Any, b: Any, out: Any = None) -> Any:
    a, b = asarray(a), asarray(b)
    if a.ndim == 0 or b.ndim == 0:
        return np.multiply(a, b, out)
    dtype = promote(a.dtype, b.dtype)
    if a.ndim > 1 and b.ndim > 2:
        a = a[(..., *[None] * (b.ndim - 1), slice(None))]
        result = _product(a, b, dtype, None)[..., 0, :]
        return result if out is None else np.positive(result, out)
    return _product(a, b, dtype, out)


def _square_matrices(a: Any, *others: Any) -> Any:
    """Return `a` in the type that LAPACK works in, once it is known to be square."""
    if a.ndim < 2:
        raise np.linalg.LinAlgError(
            f"{a.ndim}-dimensional array given. Array must be at least two-dimensional"
        )
    if a.shape[-1] != a.shape[-2]:
        raise np.linalg.LinAlgError("Last 2 dimensions of the array must be square")
    types = [np.dtype(float) if own.dtype.kind in "biu" else own.dtype for own in (a, *others)]
    if 2 in [dtype.itemsize for dtype in types]:
        raise TypeError("arrays of 16-bit floats are unsupported in linalg")
    return uncopied(_as_type(a, promote(*types)))


def _cholesky(lower: Any, matrix: Any) -> None:
    if not factorize("cholesky", lower, matrix):
        raise np.linalg.LinAlgError("Matrix is not positive definite")


def _solve(sides: Any, matrix: Any) -> None:
    if not factorize("solve", sides, matrix):
        raise np.linalg.LinAlgError("Singular matrix")


@implements(np.linalg.cholesky)
def cholesky(a: Any, /, *, upper: Any = False) -> Any:
    a = _square_matrices(asarray(a))
    lower = allocate(a.shape, a.dtype)
    _for_each_matrix(_cholesky, lower, a.mT if upper else a)
    return lower.mT.copy() if upper else lower


@implements(np.linalg.solve)
def solve(a: Any, b: Any) -> Any:
    b = asarray(b)
    a = _square_matrices(asarray(a), b)
    if b.ndim == 1:
        return solve(a, b[:, None])[..., 0]
    if b.ndim == 0 or b.shape[-2] != a.shape[-1]:
        raise ValueError(f"solve: shapes {a.shape} and {b.shape} are not aligned")
    sides = allocate((*_batch_shape(a, b), *b.shape[-2:]), a.dtype)
    assign(sides, b)
    _for_each_matrix(_solve, sides, a)
    return sides


@implements(np.linalg.inv)
def inv(a: Any) -> Any:
    a = _square_matrices(asarray(a))
    order = np.arange(a.shape[-1])
    return solve(a, convert(order[:, None] == order, a.dtype))
