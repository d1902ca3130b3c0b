"""Ndarrays: arrays whose extents a kernel learns at each call."""

from __future__ import annotations

import copy
from typing import Any

from lanewise._lang.dtypes import DType
from lanewise._storage.array import (
    Array,
    Shape,
    element_of,
    read_shape,
    refuse_gradients,
)


class Ndarray(Array):
    """The base class of what `lw.ndarray` returns."""

    grad = None

    def __init__(
        self, dtype: DType, element_shape: tuple[int, ...], shape: tuple[int, ...]
    ) -> None:
        super().__init__(dtype, element_shape, shape, range(len(shape + element_shape)), None)

    @property
    def element_shape(self) -> tuple[int, ...]:
        """``()`` for scalars, ``(n,)`` for vectors and ``(n, m)`` for matrices."""
        return self._element_shape

    def __deepcopy__(self, memo: dict[int, Any]) -> Ndarray:
        twin = memo[id(self)] = type(self)(self.dtype, self.element_shape, self.shape)
        twin.copy_from(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __repr__(self) -> str:
        return f"<{self._describe('ndarray')}>"


class ScalarNdarray(Ndarray):
    """An ndarray of scalars."""


class VectorNdarray(Ndarray):
    """An ndarray of vectors."""

    m = 1

    @property
    def n(self) -> int:
        """The length of each vector."""
        return self._element_shape[0]


class MatrixNdarray(Ndarray):
    """An ndarray of matrices."""

    @property
    def n(self) -> int:
        """The number of rows in an element."""
        return self._element_shape[0]

    @property
    def m(self) -> int:
        """The number of columns in an element."""
        return self._element_shape[1]


def ndarray(dtype: Any, shape: Shape, needs_grad: bool = False) -> Any:
    """Return a new ndarray of zeros, in C order, for a `lw.types.ndarray()` parameter.

    One compiled kernel serves every ndarray of the same element type and number of axes.

    Args:
        dtype: A scalar, vector or matrix type.
        shape: The extent of each axis. With ``()``, the one element is ``x[None]``.
        needs_grad: Must be false: gradients are not supported yet.

    Raises:
        MemoryError: If there is not enough memory.

    Example:
        >>> lw.ndarray(lw.math.vec3, (4, 5)).to_numpy().shape
        (4, 5, 3)
    """
    scalar, element_shape = element_of(dtype)
    refuse_gradients(needs_grad)
    kind = (ScalarNdarray, VectorNdarray, MatrixNdarray)[len(element_shape)]
    return kind(scalar, element_shape, read_shape(shape))
