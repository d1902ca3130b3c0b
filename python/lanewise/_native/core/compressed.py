"""Products of SciPy's CSR and CSC matrices with arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanewise._native.primitives import type_of
from lanewise._native.registry import static


@static
class _Transposed:
    def __init__(self, matrix: Any, shape: Any) -> None:
        self.T, self.shape = matrix, shape


@static
def is_sparse(kind: type) -> bool:
    return kind is _Transposed or kind.__module__.startswith("scipy.sparse.")


@static
def _is_by_rows(kind: type) -> bool:
    layout = kind.__name__.partition("_")[0]
    if layout not in ("csr", "csc"):
        raise TypeError(f"a {kind.__name__} is not supported in a native function; use tocsr()")
    return layout == "csr"


def _shape(matrix: Any) -> Any:
    return matrix._shape


def _dtype(matrix: Any) -> Any:
    return matrix.data.dtype


def _transpose(matrix: Any) -> Any:
    return _Transposed(matrix, matrix.shape[::-1])


PROPERTIES = {"shape": _shape, "dtype": _dtype, "T": _transpose}


def _times_array(matrix: Any, x: Any) -> Any:
    is_transposed = type_of(matrix) is _Transposed
    stored = matrix.T if is_transposed else matrix
    if len(matrix.shape) != 2 or x.ndim not in (1, 2) or matrix.shape[1] != len(x):
        raise ValueError(f"matmul: shapes {matrix.shape} and {x.shape} are not aligned")
    by_rows = _is_by_rows(type_of(stored)) != is_transposed
    values, places, starts = stored.data, stored.indices, stored.indptr
    result = np.zeros((matrix.shape[0], *x.shape[1:]), np.result_type(values, x))
    for line in range(len(starts) - 1):
        for k in range(starts[line], starts[line + 1]):
            row, column = (line, places[k]) if by_rows else (places[k], line)
            result[row] += values[k] * x[column]
    return result


def sparse_product(left: Any, right: Any) -> Any:
    if is_sparse(type_of(left)) and is_sparse(type_of(right)):
        raise TypeError("a product of two sparse matrices is not supported in a native function")
    if is_sparse(type_of(left)):
        return _times_array(left, np.asarray(right))
    return _times_array(right.T, np.asarray(left).T).T
