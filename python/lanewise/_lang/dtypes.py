"""Scalar types, and the defaults that `int` and `float` stand for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from lanewise._lang.roles import intrinsic

if TYPE_CHECKING:
    from lanewise._lang.matrix import MatrixType


class DType:
    """A scalar type. Calling one makes an exact literal, or casts.

    Example:
        >>> lw.i32(2.75)
        2
    """

    __slots__ = ("__weakref__", "_code", "_numpy_name", "name")

    def __init__(self, code: int, name: str, numpy_name: str) -> None:
        self._code = code
        self.name = name
        self._numpy_name = numpy_name

    @property
    def numpy(self) -> np.dtype[Any]:
        """The NumPy dtype with the same bits. `bf16` needs the `ml_dtypes` package."""
        if self is not bf16:
            return np.dtype(self._numpy_name)
        try:
            import ml_dtypes  # type: ignore[import-not-found, unused-ignore]
        except ImportError:
            raise ImportError(
                "NumPy holds bf16 only with ml_dtypes: pip install ml_dtypes"
            ) from None
        return np.dtype(ml_dtypes.bfloat16)

    @property
    def _stored_as(self) -> np.dtype[Any]:
        """Like `numpy`, but `bf16` shows as its bits, and so needs no other package."""
        return np.dtype(np.uint16) if self is bf16 else self.numpy

    @intrinsic
    def _literal(self, x: Any, /) -> Any:
        return self.numpy.type(x).item()

    __call__ = _literal

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return self.name


u1 = uint1 = DType(0, "u1", "bool")
i8 = int8 = DType(1, "i8", "int8")
i16 = int16 = DType(2, "i16", "int16")
i32 = int32 = DType(3, "i32", "int32")
i64 = int64 = DType(4, "i64", "int64")
u8 = uint8 = DType(5, "u8", "uint8")
u16 = uint16 = DType(6, "u16", "uint16")
u32 = uint32 = DType(7, "u32", "uint32")
u64 = uint64 = DType(8, "u64", "uint64")
f16 = float16 = DType(9, "f16", "float16")
bf16 = bfloat16 = DType(10, "bf16", "bfloat16")
f32 = float32 = DType(11, "f32", "float32")
f64 = float64 = DType(12, "f64", "float64")

BY_CODE = (u1, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64)
FLOATS = (f16, bf16, f32, f64)


def from_numpy(dtype: np.dtype[Any]) -> DType:
    """Return the scalar type with the same bits as a NumPy dtype.

    Raises:
        TypeError: If there is none.
    """
    for scalar in BY_CODE:
        if scalar._numpy_name == dtype.name:
            return scalar
    raise TypeError(f"Lanewise has no scalar type like NumPy's {dtype}")


class DefaultUnsigned:
    """Stands for the unsigned type as wide as `default_ip`, as `int` does for the signed one."""


_defaults: dict[type, DType] = {}


def set_defaults(fp: DType, ip: DType) -> None:
    """Choose what `float` and `int` mean."""
    _defaults.update({float: fp, int: ip, bool: u1, DefaultUnsigned: u64 if ip is i64 else u32})


set_defaults(f32, i32)


def resolve_scalar(dtype: Any) -> DType:
    """Return the scalar type that `dtype` means under the current defaults.

    Raises:
        TypeError: If it is not a scalar type.
    """
    if isinstance(dtype, DType):
        return dtype
    if isinstance(dtype, type) and dtype in _defaults:
        return _defaults[dtype]
    raise TypeError(f"{dtype!r} is not a scalar type such as lw.f32, lw.i32, float or int")


def resolve(dtype: Any) -> DType | MatrixType:
    """Return the scalar, vector or matrix type that `dtype` means under the current defaults.

    Raises:
        TypeError: If it is not a type.
    """
    if isinstance(dtype, DType):
        return dtype
    from lanewise._lang.matrix import MatrixType

    if isinstance(dtype, MatrixType):
        return MatrixType(dtype.shape, dtype.dtype)
    return resolve_scalar(dtype)
