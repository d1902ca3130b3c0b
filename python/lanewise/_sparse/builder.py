"""Gathers the entries of a sparse matrix from kernels."""

from __future__ import annotations

import dataclasses
import operator
from typing import Any

from lanewise import _lang as lw
from lanewise._lang import dtypes
from lanewise._lang.accumulators import Accumulator
from lanewise._lang.matrix import MatrixType
from lanewise._lang.roles import library
from lanewise._lang.typed import NDArray
from lanewise._sparse.matrix import SparseMatrix, from_triplets, read_dtype, read_shape
from lanewise._storage import ndarray
from lanewise._storage.exporter import NumpyArray


# As a dataclass its arrays are passed at each call, so one compiled kernel serves every builder.
@dataclasses.dataclass(init=False, repr=False, eq=False)
class SparseMatrixBuilder(Accumulator):
    """Takes ``builder[i, j] += v`` and ``-=``, from kernels or Python. Repeated entries are summed.

    A kernel's parameter for it is annotated `lw.types.sparse_matrix_builder()`.

    Args:
        num_rows: The matrix's height.
        num_cols: Its width; by default the same.
        max_num_triplets: How many additions there is room for between two builds.
        dtype: `f32` or `f64`.
        storage_format: Accepted as a hint.

    Example:
        >>> @lw.kernel
        ... def fill(A: lw.types.sparse_matrix_builder()):
        ...     for i in range(3):
        ...         A[i, i] += 2
        ...         A[0, i] -= 1
        >>> builder = lw.linalg.SparseMatrixBuilder(3, 3, max_num_triplets=6)
        >>> fill(builder)
        >>> builder.build().to_scipy().toarray().tolist()
        [[1.0, -1.0, -1.0], [0.0, 2.0, 0.0], [0.0, 0.0, 2.0]]
    """

    _count: NDArray
    _places: NDArray
    _values: NDArray

    def __init__(
        self,
        num_rows: int,
        num_cols: int | None = None,
        max_num_triplets: int = 0,
        dtype: Any = dtypes.f32,
        storage_format: str = "col_major",
    ) -> None:
        self.num_rows, self.num_cols = read_shape(num_rows, num_cols)
        self.dtype = read_dtype(dtype)
        room = operator.index(max_num_triplets)
        self._count = ndarray(dtypes.i64, ())
        self._places = ndarray(MatrixType((2,), dtypes.i64), room)
        self._values = ndarray(self.dtype, room)

    @library
    def _add(self: Any, index: Any, sign: int, amount: Any) -> None:
        lw.static_assert(len(index) == 2, "an entry of a sparse matrix has 2 indices")
        # The count goes on past the end, so that `build` can say how much room was needed.
        slot = lw.atomic_add(self._count[None], 1)
        if slot < self._values.shape[0]:
            # `| 0` refuses a float.
            self._places[slot][0] = index[0] | 0
            self._places[slot][1] = index[1] | 0
            self._values[slot] = sign * lw.cast(amount, self._values.dtype)

    def _add_from_python(self, index: Any, amount: Any) -> None:
        row, column = map(operator.index, index)
        slot = self._count[None]
        if slot < self._values.shape[0]:
            self._places[slot], self._values[slot] = (row, column), amount
        self._count[None] = slot + 1

    def build(self, dtype: Any = None) -> SparseMatrix:
        """Return the sum of the additions, and forget them, even if this raises.

        Args:
            dtype: The matrix's type; by default the builder's.

        Raises:
            IndexError: If an entry lies outside the matrix.
            RuntimeError: If there were more additions than `max_num_triplets`.
        """
        scalar = self.dtype if dtype is None else read_dtype(dtype)
        try:
            places, values = self._triplets()
        finally:
            self._count.fill(0)
        return from_triplets((self.num_rows, self.num_cols), places, values, scalar)

    def print_triplets(self) -> None:
        """Print each addition so far."""
        places, values = self._triplets()
        print(f"{len(values)} additions to a {self.num_rows} by {self.num_cols} matrix")
        for (row, column), value in zip(places, values):
            print(f"[{row}, {column}] += {value:g}")

    def __repr__(self) -> str:
        return f"<builder of a {self.num_rows} by {self.num_cols} sparse matrix of {self.dtype}>"

    def _triplets(self) -> tuple[NumpyArray, NumpyArray]:
        count = self._count[None]
        places, values = self._places.to_numpy(copy=None), self._values.to_numpy(copy=None)
        if count > len(values):
            raise RuntimeError(
                f"the builder took {count} additions, but max_num_triplets is {len(values)}"
            )
        return places[:count], values[:count]
