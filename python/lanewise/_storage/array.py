"""What fields and ndarrays share. Indexing is in C++, in the base class."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from lanewise import _core, _runtime
from lanewise._lang import dtypes
from lanewise._lang.dtypes import DType

Shape = int | Sequence[int]
NumpyArray = np.ndarray[Any, np.dtype[Any]]


def element_of(dtype: Any) -> tuple[DType, tuple[int, ...]]:
    """Return the scalar type and the shape of an array's elements, under the current defaults."""
    _runtime.ensure_started()
    element = dtypes.resolve(dtype)
    if isinstance(element, DType):
        return element, ()
    if element.dtype is None:
        raise TypeError(f"the element type of an array needs a dtype, which {element} lacks")
    return element.dtype, element.shape


def integers(name: str, given: Any) -> tuple[int, ...]:
    """Return an integer, or a sequence of them, as a tuple."""
    is_sequence = hasattr(given, "__iter__") and getattr(given, "ndim", 1) > 0
    try:
        return tuple(map(operator.index, given if is_sequence else [given]))
    except TypeError:
        raise TypeError(f"{name} must be an integer or a tuple of them, not {given!r}") from None


def read_shape(given: Shape) -> tuple[int, ...]:
    shape = integers("shape", given)
    if len(shape) > _core.MAX_RANK:
        raise ValueError(f"an array has at most {_core.MAX_RANK} axes, not {len(shape)}")
    if not all(0 <= extent < 2**63 for extent in shape):
        raise ValueError(f"an extent must be from 0 to 2**63 - 1, but the shape is {shape}")
    return shape


def refuse_gradients(*wanted: bool) -> None:
    if any(wanted):
        raise NotImplementedError("gradients (needs_grad, needs_dual) are not supported yet")


class Array(_core.Array):
    """Zeroed storage, indexed with one integer for each axis.

    An element that is a vector or matrix is a view, so ``x[3].y = 1`` changes the array.
    """

    def __init__(
        self,
        dtype: DType,
        element_shape: tuple[int, ...],
        shape: tuple[int, ...],
        order: Sequence[int],
        origin: tuple[int, ...] | None,
    ) -> None:
        """Only a field has an `origin`. `order` lists every axis, outermost first."""
        super().__init__(dtype.code, element_shape, shape, order, origin or (), origin is not None)
        self._dtype = dtype
        self._element_shape = element_shape
        self._shape = shape

    @property
    def dtype(self) -> DType:
        """The scalar type."""
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis, without the element's."""
        return self._shape

    def fill(self, value: Any) -> None:
        """Set every element to a scalar, or to a vector or matrix of the element's shape."""
        element = self._encode(value)
        first = element.flat[0]
        # NumPy repeats one scalar several times faster than a short row.
        is_uniform = element.tobytes() == first.tobytes() * element.size
        self._view(as_bits=True)[...] = first if is_uniform else element

    def copy_from(self, other: Array) -> None:
        """Copy the elements of a field or ndarray of the same shape, converting their dtype.

        Raises:
            ValueError: If the shapes differ, or those of the elements.
        """
        if not isinstance(other, Array):
            raise TypeError(
                f"copy_from takes a field or an ndarray, not {type(other).__name__}; "
                "from_numpy takes a NumPy array"
            )
        if (other.shape, other._element_shape) != (self.shape, self._element_shape):
            raise ValueError(f"cannot copy {other!r} into {self!r}: their shapes differ")
        as_bits = other.dtype is self.dtype
        np.copyto(self._view(as_bits), other._view(as_bits), casting="unsafe")

    def to_numpy(self, dtype: Any = None) -> NumpyArray:
        """Return a copy in C order, whose last axes are the element's.

        Args:
            dtype: A type to convert to: one of ours, or anything that `np.dtype` takes.
        """
        if isinstance(dtype, DType):
            dtype = dtype.numpy
        return np.array(self._view(), dtype=dtype, order="C")

    def from_numpy(self, array: Any) -> None:
        """Copy from a NumPy array whose last axes are the element's, converting its dtype.

        Raises:
            TypeError: If it does not hold real numbers.
            ValueError: If its shape is not this array's, followed by the element's.
        """
        source = np.asarray(array)
        if source.dtype.kind not in "biuf" and source.dtype.name != "bfloat16":
            raise TypeError(f"cannot copy an array of dtype {source.dtype} into {self!r}")
        target = self._view()
        if source.shape != target.shape:
            # A vector and a matrix of one column stand for each other.
            column = (*self.shape, *self._element_shape[:1], 1)
            if not self._element_shape or {source.shape, target.shape} != {column, column[:-1]}:
                raise ValueError(f"{self!r} takes shape {target.shape}, not {source.shape}")
            source = source.reshape(target.shape)
        np.copyto(target, source, casting="unsafe")

    def to_torch(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise `NotImplementedError`: PyTorch is not supported yet."""
        raise NotImplementedError("to_torch is not supported yet; use torch.from_numpy(to_numpy())")

    def from_torch(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise `NotImplementedError`: PyTorch is not supported yet."""
        raise NotImplementedError("from_torch is not supported yet; use from_numpy(tensor.numpy())")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NumpyArray:
        if copy is False:
            raise ValueError("copy=False is not supported yet: NumPy gets a copy of this array")
        return self.to_numpy(dtype=dtype)

    def __iter__(self) -> NoReturn:
        raise TypeError("only a kernel can loop over an array; in Python, loop over to_numpy()")

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} cannot be pickled or copied this way; use to_numpy or copy_from")

    def _describe(self, kind: str) -> str:
        element = "x".join(map(str, self._element_shape))
        return f"{kind} of shape {self.shape}: {element + ' ' if element else ''}{self.dtype}"
