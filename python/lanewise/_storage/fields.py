"""Fields: arrays whose shape and layout are compiled into the kernels that use them."""

from __future__ import annotations

import enum
import weakref
from typing import Any, NoReturn

from lanewise import _core, _runtime
from lanewise._errors import LanewiseRuntimeError
from lanewise._lang import dtypes
from lanewise._lang.roles import library, transparent
from lanewise._lang.struct import StructType
from lanewise._storage import structs
from lanewise._storage.array import (
    COLUMNS,
    ROWS,
    Array,
    Shape,
    element_of,
    filled,
    integers,
    read_shape,
)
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
    _snode: Any = None
    _owner: tuple[weakref.ref[Field], str] | None = None
    """For a spare: the field whose `grad` or `dual` it becomes when it is placed."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis, without the element's."""
        if self._shape is None:
            self._finish_placement()
        return self._shape

    @property
    def snode(self) -> Any:
        """The field's own node, at the bottom of its tree."""
        if self._snode is None:
            from lanewise._storage.placement import node_of

            self._snode = node_of(self)
        return self._snode

    @transparent
    def parent(self, n: int = 1) -> Any:
        """Return the node `n` levels above the field's own."""
        return self.snode.parent(n)

    @library
    def append(self, value: Any) -> Any:
        """In a kernel, add to a field whose only axis is dynamic, and return the position."""
        return self._as_list().append(value)

    @library
    def length(self) -> Any:
        """In a kernel, return the length of a field whose only axis is dynamic."""
        return self._as_list().length()

    @library
    def deactivate(self) -> None:
        """In a kernel, empty a field whose only axis is dynamic."""
        self._as_list().deactivate()

    @transparent
    def _as_list(self) -> Any:
        from lanewise._storage.sparse import only_list

        return only_list(self)

    @property
    def _has_memory(self) -> bool:
        is_waiting = self._snode is not None and self._snode._tree._arrays is None
        return not is_waiting and super()._has_memory

    def _finish_placement(self) -> None:
        if self._snode is None:
            raise LanewiseRuntimeError(
                f"<{self._title}> has no memory; give it a shape, or place it as in "
                "lw.root.dense(lw.i, n).place(x)"
            )
        self._snode._finish_placement(self)

    def _companions(self) -> Any:
        """Return the arrays that a kernel needs in order to use a sparse field."""
        return self._snode._above

    def fill(self, value: Any) -> None:
        """Set every active element to a scalar, or to a vector or matrix of the element's shape."""
        if self._is_sparse:
            _sparse_copies().fill(self, value)
        else:
            super().fill(value)

    def _copy_from(self, other: Array) -> None:
        if self._is_sparse and other._is_sparse and other.dtype is self.dtype:
            _sparse_copies().copy(self, other)
        else:
            super()._copy_from(other)

    def _compact(self, to_host: bool) -> _core.Array:
        return _core.Array(_sparse_copies().dense_copy(self) if self._is_sparse else self, to_host)

    def _read(self, as_bits: bool = False) -> Any:
        if self._is_sparse:
            return _sparse_copies().dense_copy(self)._read(as_bits)
        return super()._read(as_bits)

    def _write(self, values: Any, as_bits: bool = False) -> None:
        if self._is_sparse:
            _sparse_copies().assign(self, lambda dense: dense._write(values, as_bits))
        else:
            super()._write(values, as_bits)

    def _copy_bits(self, source: _core.Array) -> None:
        if self._is_sparse:
            _sparse_copies().assign(self, lambda dense: dense._copy_bits(source))
        else:
            super()._copy_bits(source)

    def _zeros_like(self) -> Field:
        if self._shape is None:
            return _unplaced(type(self), self.dtype, self._element_shape, "")
        origin = tuple(self._origin)
        return type(self)(self.dtype, self._element_shape, self.shape, self._order, origin)

    def _spare(self, kind: str) -> Field | None:
        """A field of floats that a tree places has unplaced companions, for `place(x.grad)`."""
        if "_config" not in vars(self) or self.dtype not in dtypes.FLOATS:
            return None
        spares: dict[str, Field] = vars(self).setdefault("_spares", {})
        if kind not in spares:
            spares[kind] = _unplaced(type(self), self.dtype, self._element_shape, "")
            spares[kind]._owner = weakref.ref(self), kind
        return spares[kind]

    def _join_owner(self) -> None:
        if self._owner is not None and (owner := self._owner[0]()) is not None:
            setattr(owner, f"_{self._owner[1]}", self)
            owner._has_gradient = owner._grad is not None

    @property
    def _title(self) -> str:
        kind = f"field {self.name!r}" if self.name else "field"
        if self._shape is None:
            return f"unplaced {kind} of {self.dtype}"
        return self._describe(kind)


def _sparse_copies() -> Any:
    from lanewise._storage import sparse_copies

    return sparse_copies


class ScalarField(Field):
    """A field of scalars."""


class MatrixField(Field):
    """A field of vectors or matrices."""

    n, m = ROWS, COLUMNS

    @property
    def ndim(self) -> int:
        """1 if the elements are vectors, and 2 if they are matrices."""
        return len(self._element_shape)

    def get_scalar_field(self, *indices: int) -> NoReturn:
        """Raise, since one component is no field of its own here."""
        raise NotImplementedError(
            "get_scalar_field is not supported; index the component, as in x[i][0], or take a "
            "view with x.to_numpy(copy=False)[..., 0]"
        )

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
    *,
    fill: Any = None,
) -> Any:
    """Return a new field of zeros. Kernels capture it, or take it as a `lw.template()`.

    Args:
        dtype: A scalar, vector, matrix or struct type.
        shape: The extent of each axis. With ``()``, the one element is ``x[None]``. Without
            a shape, the field is left for `lw.root` or a `FieldsBuilder` to place.
        order: The axes as they nest in memory, outermost first: ``"ji"`` is column-major.
        name: Shown by `repr`.
        offset: The lowest index of each axis. It may be negative.
        needs_grad: Whether to allocate `.grad`, a field like this one.
        needs_dual: The same for `.dual`.
        layout: How the components of vectors and matrices are stored.
        fill: What every element starts as, in place of zero.

    Raises:
        ValueError: If `order` or `offset` does not suit the shape, or an index would not fit `int`.
        MemoryError: If there is not enough memory.

    Example:
        >>> x = lw.field(lw.i32, shape=3, offset=-1)
        >>> x[-1] = 7
        >>> x.to_numpy().tolist()
        [7, 0, 0]
    """
    if fill is not None:
        if shape is None:
            raise ValueError("fill needs a shape; fill a field that has none after placing it")
        return filled(
            field(dtype, shape, order, name, offset, needs_grad, needs_dual, layout), fill
        )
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
    if not isinstance(layout, Layout):
        raise TypeError(f"layout must be lw.Layout.AOS or lw.Layout.SOA, not {layout!r}")
    kind = MatrixField if element_shape else ScalarField
    if shape is None:
        if order is not None or offset is not None:
            raise ValueError("a field with no shape takes its order and offset from place()")
        result = _unplaced(kind, scalar, element_shape, name)
        result._add_derivatives(needs_grad, needs_dual)
        return _registered(result)
    extents = read_shape(shape)
    axes = _read_order(order, len(extents))
    components = [len(extents) + axis for axis in range(len(element_shape))]
    nesting = components + axes if layout is Layout.SOA else axes + components
    result = kind(scalar, element_shape, extents, nesting, read_offset(offset, extents))
    result.name = name
    result._add_derivatives(needs_grad, needs_dual)
    return _registered(result)


# Each with the configuration under which it was made.
_FLOAT_FIELDS: weakref.WeakKeyDictionary[Field, object] = weakref.WeakKeyDictionary()


def _registered(made: Field) -> Field:
    if made.dtype in dtypes.FLOATS:
        _FLOAT_FIELDS[made] = _runtime.config
    return made


def float_fields() -> list[Field]:
    """Return the fields of floats that `field` has made since the last reset, and that live."""
    return [made for made, config in list(_FLOAT_FIELDS.items()) if config is _runtime.config]


def _unplaced(kind: Any, dtype: dtypes.DType, element_shape: tuple[int, ...], name: str) -> Field:
    result = kind.__new__(kind)
    _core.Array.__init__(result, dtype._code, element_shape, True)
    result._learn(dtype, element_shape, None, ())
    result.name, result._config = name, _runtime.config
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
