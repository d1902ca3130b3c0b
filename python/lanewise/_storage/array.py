"""What fields and ndarrays share. Indexing is in C++, in the base class."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lanewise import _core, _runtime
from lanewise._errors import LanewiseRuntimeError, LanewiseRuntimeTypeError
from lanewise._lang import dtypes
from lanewise._lang.dtypes import DType
from lanewise._storage import device
from lanewise._storage.exporter import Exporter

Shape = int | Sequence[int]

_MOST_COPIED_TO_SHOW = 2**24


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


def filled(array: Any, value: Any) -> Any:
    """Return a new array, after setting its elements to `value` unless that is None."""
    if value is not None:
        array.fill(value)
    return array


def read_shape(given: Shape) -> tuple[int, ...]:
    shape = integers("shape", given)
    if len(shape) > _core.MAX_RANK:
        raise ValueError(f"an array has at most {_core.MAX_RANK} axes, not {len(shape)}")
    if not all(0 <= extent < 2**63 for extent in shape):
        raise ValueError(f"an extent must be from 0 to 2**63 - 1, but the shape is {shape}")
    return shape


class Array(Exporter):
    """Zeroed storage, indexed with one integer for each axis.

    An element that is a vector or matrix is a view, so ``x[3].y = 1`` changes the array.
    """

    _OWN_ATTRIBUTES = (
        "_dtype",
        "_element_shape",
        "_shape",
        "_order",
        "_grad",
        "_dual",
        "_storage",
        "_lent_memory",
        "_is_shared",
        "_part_of",
    )

    _grad: Any = None
    _dual: Any = None

    def __init__(
        self,
        dtype: DType,
        element_shape: tuple[int, ...],
        shape: tuple[int, ...],
        order: Sequence[int],
        origin: tuple[int, ...] | None,
    ) -> None:
        """Only a field has an `origin`. `order` lists every axis, outermost first."""
        super().__init__(dtype._code, element_shape, shape, order, origin or (), origin is not None)
        self._learn(dtype, element_shape, shape, order)

    def _share(self, source: Any, dtype: DType | None, element_shape: tuple[int, ...]) -> None:
        """Initialise this as an ndarray over the source's memory."""
        _core.Array.__init__(self, source, None if dtype is None else dtype._code, element_shape)
        self._is_shared = True
        extents = self._extents
        shape = tuple(extents[: len(extents) - len(element_shape)])
        self._learn(dtypes.BY_CODE[self._dtype_code], element_shape, shape, range(len(extents)))

    def _learn(
        self,
        dtype: DType,
        element_shape: tuple[int, ...],
        shape: tuple[int, ...],
        order: Sequence[int],
    ) -> None:
        self._dtype = dtype
        self._element_shape = element_shape
        self._shape = shape
        self._order = tuple(order)

    def _zeros_like(self) -> Array:
        raise NotImplementedError

    def _add_derivatives(self, needs_grad: bool, needs_dual: bool = False) -> None:
        if (needs_grad or needs_dual) and self.dtype not in dtypes.FLOATS:
            raise LanewiseRuntimeTypeError(
                f"needs_grad and needs_dual take a floating-point dtype, not {self.dtype}"
            )
        if needs_grad:
            self._grad, self._has_gradient = self._zeros_like(), True
        if needs_dual:
            self._dual = self._zeros_like()

    @property
    def dtype(self) -> DType:
        """The scalar type."""
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis, without the element's."""
        return self._shape

    @property
    def layout(self) -> tuple[int, ...] | None:
        """The axes as they were asked to nest in memory, outermost first; None for C order."""
        axes = [axis for axis in self._order if axis < len(self._shape)]
        return None if axes == sorted(axes) else tuple(axes)

    @property
    def grad(self) -> Any:
        """The array that ``needs_grad=True`` allocates, or None. Kernels can use it too."""
        return self._spare("grad") if self._grad is None else self._grad

    @grad.setter
    def grad(self, gradient: Array | None) -> None:
        if gradient is not None:
            if not isinstance(gradient, Array):
                raise TypeError(f"grad takes one of our arrays, not {type(gradient).__name__}")
            if (gradient.dtype, gradient._extents) != (self.dtype, self._extents):
                raise ValueError(f"<{gradient._title}> cannot be the gradient of <{self._title}>")
        self._grad = gradient
        self._has_gradient = gradient is not None

    @property
    def dual(self) -> Any:
        """The array that ``needs_dual=True`` allocates, or None."""
        return self._spare("dual") if self._dual is None else self._dual

    @dual.setter
    def dual(self, dual: Array | None) -> None:
        self._dual = dual

    def _spare(self, kind: str) -> Any:
        """Return what stands for a `grad` or `dual` that was not asked for."""
        return None

    def has_grad(self) -> bool:
        """Return whether there is a `grad`."""
        return self._grad is not None

    def has_dual(self) -> bool:
        """Return whether there is a `dual`."""
        return self._dual is not None

    def fill(self, value: Any) -> None:
        """Set every element to a scalar, or to a vector or matrix of the element's shape."""
        element = self._encode(value)
        first = element.flat[0]
        # NumPy repeats one scalar several times faster than a short row.
        is_uniform = element.tobytes() == first.tobytes() * element.size
        self._write(first if is_uniform else element, as_bits=True)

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
            raise ValueError(
                f"cannot copy <{other._title}> into <{self._title}>: their shapes differ"
            )
        self._copy_from(other)

    def _copy_from(self, other: Array) -> None:
        as_bits = other.dtype is self.dtype
        if (tape := _core.receiver()) is not None:
            tape.copy(self, other)
        elif as_bits and not (self._is_on_host and other._is_on_host):
            self._copy_bits(other._compact(False) if other._is_blocked else other)
        else:
            self._write(other._read(as_bits), as_bits)

    def from_numpy(self, array: Any) -> None:
        """Copy from a NumPy array whose last axes are the element's, converting its dtype.

        Raises:
            TypeError: If it does not hold real numbers.
            ValueError: If its shape is not this array's, followed by the element's.
        """
        if isinstance(array, np.ndarray) and hasattr(array, "mask"):
            raise TypeError("from_numpy would ignore a masked array's mask; pass a.filled()")
        source = np.asarray(array)
        if source.dtype.kind not in "biuf" and source.dtype.name != "bfloat16":
            raise TypeError(f"cannot copy an array of dtype {source.dtype} into <{self._title}>")
        self._write(self._fitted(source))

    def from_torch(self, tensor: Any) -> None:
        """Copy from a PyTorch tensor whose last axes are the element's, converting its dtype.

        Raises:
            TypeError: If it does not hold real numbers.
            ValueError: If its shape is not this array's, followed by the element's.
        """
        from lanewise._storage import torch_support

        values = self._fitted(torch_support.values_of(tensor, self.dtype))
        source = _core.Array(values, None, ())
        if source._is_on_host:
            self._write(source._view(as_bits=True), as_bits=True)
        else:
            self._note_assignment()
            self._copy_bits(source)
            source._lend(device.torch_stream(values))  # PyTorch's next write waits for our read.

    def _fitted(self, source: Any) -> Any:
        """Return a NumPy array or a tensor in this array's shape, if it can be."""
        wanted, given = self.shape + self._element_shape, tuple(source.shape)
        if given == wanted:
            return source
        # A vector and a matrix of one column stand for each other.
        column = (*self.shape, *self._element_shape[:1], 1)
        if not self._element_shape or {given, wanted} != {column, column[:-1]}:
            raise ValueError(f"<{self._title}> takes shape {wanted}, not {given}")
        return source.reshape(wanted)

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("only a kernel can loop over an array; in Python, loop over to_numpy()")

    def __reduce__(self) -> Any:
        raise TypeError(f"<{self._title}> cannot be pickled or copied this way; lw.wrap it first")

    @property
    def _has_memory(self) -> bool:
        """False until a field is placed, and again once its memory is freed."""
        try:
            return self._shape is not None and self._is_on_host in (True, False)
        except LanewiseRuntimeError:
            return False

    def __repr__(self) -> str:
        if not self._has_memory:
            return f"<{self._title}>"
        needs_copy = self._is_blocked or not self._is_on_host
        if needs_copy and math.prod(self._extents) > _MOST_COPIED_TO_SHOW:
            return f"<{self._title}>"
        values = self._read(as_bits=self.dtype is dtypes.bf16)
        if self.dtype is dtypes.bf16:  # NumPy alone has no such type.
            values = (values.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
        text = np.array2string(np.asarray(values))
        return f"<{self._title}{chr(10) if values.ndim else ' = '}{text}>"

    def _describe(self, kind: str) -> str:
        element = "x".join(map(str, self._element_shape))
        return f"{kind} of shape {self.shape}: {element + ' ' if element else ''}{self.dtype}"


def _extent_of_element(axis: int, doc: str) -> property:
    return property(lambda array: (*array._element_shape, 1)[axis], doc=doc)


# The extension's classes take only one base, so arrays of vectors and matrices share these instead.
ROWS: Any = _extent_of_element(0, "The number of rows in an element, or a vector's length.")
COLUMNS: Any = _extent_of_element(1, "The number of columns in an element; 1 for a vector.")
ELEMENT_SHAPE: Any = property(
    lambda array: array._element_shape,
    doc="``()`` for scalars, ``(n,)`` for vectors and ``(n, m)`` for matrices.",
)
