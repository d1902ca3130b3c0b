"""Fields: arrays whose shape and layout are compiled into the kernels that use them."""

from __future__ import annotations

import enum
from typing import Any

from lanewise import _runtime
from lanewise._lang import dtypes
from lanewise._lang.struct import StructType
from lanewise._storage import structs
from lanewise._storage.array import Array, Shape, element_of, integers, read_shape
from lanewise._storage.exporter import Axes, NumpyArray

AXIS_LETTERS = "ijklmnopqrst"


class Layout(enum.Enum):
    """Where the components of a vector or matrix field lie."""

    AOS = enum.auto()
    """Those of each element lie together."""
    SOA = enum.auto()
    """Each component is an array of its own."""


class Field(Array):
    """The base class of what `lw.field` returns."""

    name: str = ""

    def _zeros_like(self) -> Field:
        origin = tuple(self._origin)
        return type(self)(self.dtype, self._element_shape, self.shape, self._order, origin)

    def __repr__(self) -> str:
        return f"<{self._describe(f'field {self.name!r}' if self.name else 'field')}>"


class ScalarField(Field):
    """A field of scalars."""


class MatrixField(Field):
    """A field of vectors or matrices."""

    @property
    def n(self) -> int:
        """The number of rows in an element, or a vector's length."""
        return self._element_shape[0]

    @property
    def m(self) -> int:
        """The number of columns in an element; 1 for a vector."""
        return self._element_shape[1] if self.ndim == 2 else 1

    @property
    def ndim(self) -> int:
        """1 if the elements are vectors, and 2 if they are matrices."""
        return len(self._element_shape)

    def to_numpy(  # type: ignore[override]
        self,
        keep_dims: bool = False,
        dtype: Any = None,
        *,
        copy: bool | None = True,
        axes: Axes = None,
    ) -> NumpyArray:
        """Return the data as a NumPy array, whose last axes are the element's.

        Args:
            keep_dims: Whether a vector or a single column takes two axes, ``(n, 1)``, or only one.
            dtype: A type to convert to: one of ours, or anything that `np.dtype` takes.
            copy: True for a copy in C order, False for a view, None for a view if possible.
            axes: A permutation of the result's axes, as for `np.transpose`.
        """
        return self._to_numpy(dtype, copy, keep_dims, axes)

    def to_torch(
        self,
        device: Any = None,
        keep_dims: bool = False,
        *,
        copy: bool | None = True,
        axes: Axes = None,
    ) -> Any:
        """Return the data as a PyTorch tensor, whose last axes are the element's.

        Args:
            device: Where the result lives. By default a copy goes to PyTorch's default device.
            keep_dims: Whether a vector or a single column takes two axes, ``(n, 1)``, or only one.
            copy: True for a contiguous copy, False for a view, None for a view if possible.
            axes: A permutation of the result's axes, as for `torch.permute`.
        """
        return self._to_torch(device, copy, keep_dims, axes)


def field(
    dtype: Any,
    shape: Shape | None = None,
    order: str | None = None,
    name: str = "",
    offset: Shape | None = None,
    needs_grad: bool = False,
    needs_dual: bool = False,
    layout: Layout = Layout.AOS,
) -> Any:
    """Return a new field of zeros. Kernels capture it, or take it as a `lw.template()`.

    Args:
        dtype: A scalar, vector, matrix or struct type.
        shape: The extent of each axis. With ``()``, the one element is ``x[None]``.
        order: The axes as they nest in memory, outermost first: ``"ji"`` is column-major.
        name: Shown by `repr`.
        offset: The lowest index of each axis. It may be negative.
        needs_grad: Whether to allocate `.grad`, a field like this one.
        needs_dual: The same for `.dual`.
        layout: How the components of vectors and matrices are stored.

    Raises:
        ValueError: If `order` or `offset` does not suit the shape, or an index would not fit `int`.
        MemoryError: If there is not enough memory.

    Example:
        >>> x = lw.field(lw.i32, shape=3, offset=-1)
        >>> x[-1] = 7
        >>> x.to_numpy().tolist()
        [7, 0, 0]
    """
    if isinstance(dtype, StructType):
        return structs.allocate(
            structs.StructField,
            dtype,
            lambda member, is_float: field(
                member,
                shape,
                order,
                name,
                offset,
                needs_grad and is_float,
                needs_dual and is_float,
                layout,
            ),
            interleave=layout is Layout.AOS and shape is not None,
        )
    scalar, element_shape = element_of(dtype)
    if shape is None:
        raise NotImplementedError("a field needs a shape: lw.root placement is not supported yet")
    if not isinstance(layout, Layout):
        raise TypeError(f"layout must be lw.Layout.AOS or lw.Layout.SOA, not {layout!r}")
    extents = read_shape(shape)
    axes = _read_order(order, len(extents))
    components = [len(extents) + axis for axis in range(len(element_shape))]
    nesting = components + axes if layout is Layout.SOA else axes + components
    kind = MatrixField if element_shape else ScalarField
    result = kind(scalar, element_shape, extents, nesting, read_offset(offset, extents))
    result.name = name
    result._add_derivatives(needs_grad, needs_dual)
    return result


def _read_order(order: str | None, rank: int) -> list[int]:
    letters = AXIS_LETTERS[:rank]
    if order is None:
        order = letters
    if not isinstance(order, str) or sorted(order) != list(letters):
        raise ValueError(f"order must have each letter of {letters!r} once, but it is {order!r}")
    return [letters.index(letter) for letter in order]


def read_offset(offset: Shape | None, shape: tuple[int, ...]) -> tuple[int, ...]:
    origin = (0,) * len(shape) if offset is None else integers("offset", offset)
    if len(origin) != len(shape):
        raise ValueError(f"offset {origin} needs one index for each axis of the shape {shape}")
    index_type = _runtime.ensure_started().default_ip
    limit = 2**63 if index_type is dtypes.i64 else 2**31
    for low, extent in zip(origin, shape):
        if low < -limit or max(extent, low + extent) >= limit:
            advice = "" if index_type is dtypes.i64 else "; use lw.init(default_ip=lw.i64)"
            raise ValueError(
                f"{extent} indices from {low} do not fit the index type, {index_type}{advice}"
            )
    return origin
