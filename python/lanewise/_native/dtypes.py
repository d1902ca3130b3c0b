"""NumPy's types, and the codes by which the dialect knows them."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from lanewise._lang.dtypes import bf16

COMPLEX = 16
WEAK = 32

_REALS = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64"
_CODES = {name: code for code, name in enumerate(_REALS.split())}
_CODES |= {"complex64": _CODES["float32"] + COMPLEX, "complex128": _CODES["float64"] + COMPLEX}
_NAMES = {code: name for name, code in _CODES.items()}
_WEAK_CODES: dict[type, int] = {
    kind: _CODES[name] + WEAK
    for kind, name in [(bool, "bool"), (int, "int64"), (float, "float64"), (complex, "complex128")]
}
_WEAK_CLASSES = {code: kind for kind, code in _WEAK_CODES.items()}


@functools.cache
def dtype_of(code: int) -> np.dtype[Any]:
    name = _NAMES[code % WEAK]
    if name == "bfloat16":  # A tensor may have this type before anything has taught it to NumPy.
        return bf16.numpy
    return np.dtype(name)


@functools.cache
def code_of_dtype(dtype: Any) -> int:
    dtype = np.dtype(dtype)
    if dtype.name not in _CODES or not dtype.isnative:
        raise TypeError(f"the dtype {dtype} is not supported in a native function")
    return _CODES[dtype.name]


def code_of_name(name: str) -> int:
    return _CODES[name]


def code_of_constant(value: Any) -> int:
    if isinstance(value, (np.generic, np.ndarray)):
        return code_of_dtype(value.dtype)
    return next(code for kind, code in _WEAK_CODES.items() if isinstance(value, kind))


def class_of(code: int, is_array: bool = False) -> type:
    return np.ndarray if is_array else _WEAK_CLASSES.get(code) or dtype_of(code).type


def name_of(code: int) -> str:
    return class_of(code).__name__


def bits_of(value: Any, code: int) -> list[int]:
    """Return the bits of each part of a constant, converted as a store converts it."""
    dtype = dtype_of(code)
    with np.errstate(all="ignore"):
        array = np.array([value], dtype)
    return array.view(f"u{dtype.itemsize // (2 if code & COMPLEX else 1)}").tolist()


def promote(*types: Any) -> np.dtype[Any]:
    """Return the common type of dtypes and Python's number classes, by NumPy 2's rules."""
    strong = [kind for kind in types if not any(kind is weak for weak in _WEAK_CODES)]
    weak = [kind for kind in types if any(kind is weak for weak in _WEAK_CODES)]
    result = np.result_type(*(strong or weak))
    if complex in weak and result.kind != "c":
        return np.result_type(result, np.complex64 if result.kind in "fV" else complex)
    if (float in weak and result.kind in "biu") or (int in weak and result.kind == "b"):
        return np.result_type(*weak)
    return result


def operand_type(code: int) -> Any:
    """Return what `promote` takes for a value of this code."""
    return _WEAK_CLASSES.get(code) or dtype_of(code)


def join_codes(first: int, first_value: Any, second: int, second_value: Any) -> int:
    """Return the type of a variable that two paths give. A value is None unless it is constant."""
    dtype = promote(operand_type(first), operand_type(second))
    if first >= WEAK and second >= WEAK:
        return code_of_dtype(dtype) + WEAK
    for value in (first_value, second_value):
        if type(value) is int and dtype.kind in "iu":
            limits = np.iinfo(dtype)
            dtype = dtype if limits.min <= value <= limits.max else np.dtype(np.int64)
    return code_of_dtype(dtype)


def conversion_error(message: str) -> type[Exception]:
    """Return the class to raise for a float that is not within an integer type."""
    return ValueError if "nan" in message else OverflowError


def is_large(number: Any) -> bool:
    """Return whether a constant is a 64-bit integer, but beyond those that floats all hold."""
    return bool(2**53 <= abs(number) <= 2**63 - isinstance(number, int))
