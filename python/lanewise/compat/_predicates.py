"""The questions about types that `types.utils` answers."""

from __future__ import annotations

from typing import Any

from lanewise._lang import dtypes
from lanewise._lang.matrix import MatrixType

__all__ = ["integer_types", "is_integral", "is_real", "is_signed", "is_tensor", "real_types"]

real_types = list(dtypes.FLOATS)
integer_types = [dtype for dtype in dtypes.BY_CODE if dtype not in real_types]


def is_real(dtype: Any) -> bool:
    return dtype in real_types


def is_integral(dtype: Any) -> bool:
    return dtype in integer_types


def is_signed(dtype: Any) -> bool:
    return dtype in (dtypes.i8, dtypes.i16, dtypes.i32, dtypes.i64)


def is_tensor(dtype: Any) -> bool:
    return isinstance(dtype, MatrixType)
