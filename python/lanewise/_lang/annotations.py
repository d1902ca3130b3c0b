"""The annotations of parameters that are not plain values."""

from __future__ import annotations

from typing import Any

from lanewise._lang import dtypes
from lanewise._lang.dtypes import DType
from lanewise._lang.matrix import MatrixType
from lanewise._lang.struct import StructType


class Template:
    """Marks a parameter as static: there is one compiled version for each object passed.

    In a func, a variable or element passed to such a parameter binds by reference.
    """

    def __repr__(self) -> str:
        return "template()"


template = Template


class Ref(Template):
    """Marks a parameter of a `real_func` as the caller's own variable or element, of this type."""

    def __init__(self, dtype: Any) -> None:
        self._type = dtype
        if isinstance(self._target, MatrixType) and self._target.dtype is None:
            raise TypeError("the type of a reference needs a dtype")

    @property
    def _target(self) -> Any:
        """What it refers to, under the current defaults."""
        return self._type if isinstance(self._type, StructType) else dtypes.resolve(self._type)

    def __repr__(self) -> str:
        return f"ref({self._target})"


ref = Ref


class RuntimeTyped:
    """Marks a parameter as any dataclass, whose members take their types from their values."""


class NdarrayType:
    """Marks a parameter as an array, used in place. Whatever is left out may be anything.

    `NDArray[dtype, ndim]` is the same without a call, for type checkers.

    Args:
        dtype: A scalar or struct type, or a vector or matrix type that takes the array's last axes.
        ndim: The number of axes, not counting an element's.
        element_dim: How many of the last axes form an element: 0, 1 or 2.
        element_shape: The shape of an element.
        needs_grad: Accepted as a hint.
        boundary: With `"clamp"`, an index out of range means the nearest one in range.
    """

    def __init__(
        self,
        dtype: Any = None,
        ndim: int | None = None,
        element_dim: int | None = None,
        element_shape: tuple[int, ...] | None = None,
        needs_grad: bool | None = None,
        boundary: str = "unsafe",
    ) -> None:
        if boundary not in ("unsafe", "clamp"):
            raise ValueError(f'boundary is "unsafe" or "clamp", not {boundary!r}')
        if element_shape is not None:
            element_shape = tuple(element_shape)
        self._struct_type = dtype if isinstance(dtype, StructType) else None
        if self._struct_type is not None:
            dtype = None
        elif isinstance(dtype, MatrixType):
            if element_shape not in (None, dtype.shape):
                raise ValueError(f"element_shape={element_shape} contradicts {dtype}")
            element_shape, dtype = dtype.shape, dtype._dtype
        elif dtype is not None:
            dtypes.resolve_scalar(dtype)
            if element_dim is None and element_shape is None:
                element_shape = ()
        if element_shape is not None:
            if element_dim not in (None, len(element_shape)):
                raise ValueError(f"element_dim={element_dim} contradicts the shape {element_shape}")
            element_dim = len(element_shape)
        if element_dim not in (None, 0, 1, 2):
            raise ValueError(f"an element has 0, 1 or 2 axes, not {element_dim}")
        self._dtype = dtype
        self.ndim = ndim
        self.element_dim = element_dim
        self.element_shape = element_shape
        self.needs_grad = needs_grad
        self.boundary = boundary

    @property
    def dtype(self) -> DType | None:
        """The scalar type under the current defaults, or None if any will do."""
        return None if self._dtype is None else dtypes.resolve_scalar(self._dtype)

    def _check_structs(self, given: Any) -> None:
        wanted = self._struct_type
        if self._dtype is not None or (wanted is not None and not wanted._has_members_of(given)):
            raise TypeError(f"expected an {self!r}, got an array of {given!r}")

    def __class_getitem__(cls, arguments: Any) -> NdarrayType:
        return cls(*arguments) if isinstance(arguments, tuple) else cls(arguments)

    def __repr__(self) -> str:
        given = {
            "dtype": self._struct_type or self.dtype,
            "ndim": self.ndim,
            "element_shape": self.element_shape or None,
        }
        return f"ndarray({', '.join(f'{k}={v}' for k, v in given.items() if v is not None)})"


class TensorType(NdarrayType):
    """What `lw.Tensor` means as an annotation: any array, or a field or None, which are static."""

    def __repr__(self) -> str:
        return "Tensor"
