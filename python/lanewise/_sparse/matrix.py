"""A sparse matrix, which wraps SciPy's."""

from __future__ import annotations

import numbers
import operator
import os
from typing import Any

import numpy as np

from lanewise._extras import require
from lanewise._lang import dtypes
from lanewise._lang.dtypes import DType
from lanewise._storage import Ndarray, ndarray
from lanewise._storage.exporter import Exporter, NumpyArray

_MOST_PRINTED = 1000


def read_dtype(dtype: Any) -> DType:
    scalar = dtypes.resolve_scalar(dtype)
    if scalar not in (dtypes.f32, dtypes.f64):
        raise TypeError(f"a sparse matrix holds f32 or f64, not {scalar}")
    return scalar


def read_shape(rows: int, columns: int | None) -> tuple[int, int]:
    shape = operator.index(rows), operator.index(rows if columns is None else columns)
    if min(shape) < 0:
        raise ValueError(f"a matrix cannot have the shape {shape}")
    return shape


def read_vector(name: str, given: Any, length: int) -> NumpyArray:
    """Return a field or an array of any shape as a flat NumPy array of this length."""
    values = given.to_numpy(copy=None) if isinstance(given, Exporter) else np.asarray(given)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be a field or an array of real numbers")
    if values.size != length:
        raise ValueError(f"{name} needs {length} numbers, but its shape is {values.shape}")
    return values.ravel()


def vector_like(model: Any, values: NumpyArray, dtype: DType) -> Any:
    """Return a result as an ndarray if the operand was one, and otherwise as a NumPy array."""
    if not isinstance(model, Ndarray):
        return values.astype(dtype.numpy, copy=False)
    result = ndarray(dtype, len(values))
    result.from_numpy(values)
    return result


def from_triplets(
    shape: tuple[int, int], places: NumpyArray, values: NumpyArray, dtype: DType
) -> SparseMatrix:
    is_outside = ((places < 0) | (places >= shape)).any(axis=1)
    if is_outside.any():
        raise IndexError(
            f"the entry {places[is_outside.argmax()].tolist()} is outside a matrix of shape {shape}"
        )
    # Summed in f64, the order in which threads added them hardly ever shows in f32.
    entries = require("scipy.sparse").csr_array((values.astype(float), tuple(places.T)), shape)
    return SparseMatrix._of(entries.astype(dtype.numpy, copy=False))


class SparseMatrix:
    """A matrix of `f32` or `f64` that stores only some entries, in host memory.

    `+` and `-` take another; `*` takes a number, or another, entry by entry; `@` takes another, or
    a vector as a field or array. `A[i, j]` reads or sets an entry.

    Args:
        n: The number of rows. The matrix starts as zeros.
        m: The number of columns; by default the same.
        dtype: `f32` or `f64`.
        storage_format: Accepted as a hint.

    Example:
        >>> A = lw.linalg.SparseMatrix(2)
        >>> A[0, 1] = 3
        >>> ((A + A.transpose()) @ np.array([1, 2])).tolist()
        [6.0, 3.0]
    """

    # Makes NumPy leave `number * matrix` to us.
    __array_ufunc__ = None

    def __init__(
        self,
        n: int,
        m: int | None = None,
        dtype: Any = dtypes.f32,
        storage_format: str = "col_major",
    ) -> None:
        sparse = require("scipy.sparse")
        self._entries = sparse.csr_array(read_shape(n, m), dtype=read_dtype(dtype).numpy)

    @classmethod
    def _of(cls, entries: Any) -> SparseMatrix:
        matrix = cls.__new__(cls)
        matrix._entries = entries.tocsr()
        return matrix

    @classmethod
    def from_scipy(cls, matrix: Any, dtype: Any = None) -> SparseMatrix:
        """Return a copy of a matrix of `scipy.sparse`: by default in `f64`, unless it is `f32`."""
        sparse = require("scipy.sparse")
        if not sparse.issparse(matrix) or matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise TypeError(f"expected a real 2-D matrix of scipy.sparse, not {matrix!r}")
        own = dtypes.f32 if matrix.dtype == np.float32 else dtypes.f64
        return cls._of(sparse.csr_array(matrix.astype(read_dtype(dtype or own).numpy, copy=True)))

    def to_scipy(self) -> Any:
        """Return a copy, as a `scipy.sparse.csr_array`."""
        return self._entries.copy()

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self.n, self.m

    @property
    def n(self) -> int:
        """The number of rows."""
        return int(self._entries.shape[0])

    @property
    def m(self) -> int:
        """The number of columns."""
        return int(self._entries.shape[1])

    @property
    def dtype(self) -> DType:
        """The type of the entries."""
        return dtypes.f32 if self._entries.dtype == np.float32 else dtypes.f64

    def build_from_ndarray(self, ndarray: Any) -> None:
        """Replace the entries with the sum of an array's triplets: row, column and value."""
        values = np.asarray(ndarray)
        if values.size % 3:
            raise ValueError(f"triplets take 3 numbers each, but there are {values.size}")
        triplets = values.reshape(-1, 3)
        if (triplets[:, :2] != np.floor(triplets[:, :2])).any():
            raise ValueError("the row and the column of a triplet must be whole numbers")
        places = triplets[:, :2].astype(np.int64)
        self._entries = from_triplets(self.shape, places, triplets[:, 2], self.dtype)._entries

    def transpose(self) -> SparseMatrix:
        """Return the transpose, as a new matrix."""
        return self._of(self._entries.T.copy())

    def mmwrite(self, filename: str | os.PathLike[str]) -> None:
        """Save the matrix in the Matrix Market format."""
        with open(filename, "wb") as file:
            require("scipy.io").mmwrite(file, self._entries, symmetry="general")

    def __add__(self, other: SparseMatrix) -> SparseMatrix:
        return self._entrywise(operator.add, other)

    def __sub__(self, other: SparseMatrix) -> SparseMatrix:
        return self._entrywise(operator.sub, other)

    def __iadd__(self, other: SparseMatrix) -> SparseMatrix:
        self._entries = (self + other)._entries.astype(self._entries.dtype, copy=False)
        return self

    def __isub__(self, other: SparseMatrix) -> SparseMatrix:
        self._entries = (self - other)._entries.astype(self._entries.dtype, copy=False)
        return self

    def __neg__(self) -> SparseMatrix:
        return self._of(-self._entries)

    def __mul__(self, other: float | SparseMatrix) -> SparseMatrix:
        if isinstance(other, numbers.Real):
            return self._of(self._entries * self._entries.dtype.type(other))
        return self._entrywise(operator.mul, other)

    __rmul__ = __mul__

    def __matmul__(self, other: Any) -> Any:
        if not isinstance(other, SparseMatrix):
            product = self._entries @ read_vector("the vector", other, self.m)
            return vector_like(other, product, self.dtype)
        if self.m != other.n:
            raise ValueError(f"cannot multiply matrices of shapes {self.shape} and {other.shape}")
        return self._of(self._entries @ other._entries)

    def __getitem__(self, index: tuple[int, int]) -> float:
        return float(self._entries[self._place(index)])

    def __setitem__(self, index: tuple[int, int], value: float) -> None:
        place = self._place(index)
        # SciPy warns when an assignment makes an entry; summing triplets keeps even a zero.
        old = self._entries.tocoo()
        is_kept = (old.row != place[0]) | (old.col != place[1])
        places = np.vstack([np.column_stack([old.row, old.col])[is_kept], place])
        values = np.concatenate([old.data[is_kept], [float(value)]])
        self._entries = from_triplets(self.shape, places, values, self.dtype)._entries

    def __repr__(self) -> str:
        title = f"sparse matrix of shape {self.shape}: {self.dtype}, {self._entries.nnz} entries"
        if self.n * self.m > _MOST_PRINTED:
            return f"<{title}>"
        return f"<{title}\n{self._entries.toarray()}>"

    def _entrywise(self, combine: Any, other: Any) -> Any:
        if not isinstance(other, SparseMatrix):
            return NotImplemented
        if self.shape != other.shape:
            raise ValueError(f"the shapes {self.shape} and {other.shape} differ")
        return self._of(combine(self._entries, other._entries))

    def _place(self, index: tuple[int, int]) -> tuple[int, int]:
        row, column = map(operator.index, index)
        if not (0 <= row < self.n and 0 <= column < self.m):
            raise IndexError(f"the entry {[row, column]} is outside a matrix of shape {self.shape}")
        return row, column
