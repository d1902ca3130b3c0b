"""`print`. The code writes its values' bits as JSON, and Python's own `print` shows them."""

from __future__ import annotations

import json
import sys
from typing import Any, NamedTuple

import numpy as np

from lanewise._native import dtypes
from lanewise._native.core.creation import is_python_number, is_sequence
from lanewise._native.primitives import is_static, op, type_of, write_words
from lanewise._native.registry import implements, static

MARK = "\x1enative print\x1e"


class Interpolation(NamedTuple):
    """One ``{value!conversion:spec}`` of an f-string."""

    value: Any
    conversion: str
    spec: str


class Joined(tuple[Any, ...]):
    """An f-string."""


class _Shown(NamedTuple):
    """A constant, which is known only by its texts."""

    plain: str
    quoted: str

    def __str__(self) -> str:
        return self.plain

    def __repr__(self) -> str:
        return self.quoted


@static
def _opening(kind: str, *details: Any) -> str:
    return json.dumps([kind, details, []]).replace("%", "%%").removesuffix("]]")


@static
def _constant_opening(value: Any) -> str:
    if type(value) in (bool, int, float, str):
        return _opening("plain", value)
    return _opening("shown", str(value), repr(value))


def _write_bits(number: Any) -> None:
    for part in (number.real, number.imag) if number.dtype.kind == "c" else (number,):
        write_words("%u,", part if part.dtype == bool else op("bitcast", part))


def _write(value: Any) -> None:
    """Write ``[kind, details, [items..., 0]],``."""
    if isinstance(value, Interpolation):
        write_words(_opening("field", value.conversion, value.spec))
        _write(value.value)
    elif is_sequence(value):
        write_words(_opening("joined" if isinstance(value, Joined) else type_of(value).__name__))
        for item in value:
            _write(item)
    elif isinstance(value, np.ndarray):
        write_words(_opening("array", value.dtype.name, value.ndim))
        for extent in value.shape:
            write_words("%u,", extent)
        for item in value.reshape(-1):
            _write_bits(item)
    elif is_python_number(value) or isinstance(value, np.generic):
        write_words(_opening("number", value.dtype.name, is_python_number(value)))
        _write_bits(value)
    elif is_static(value):
        write_words(_constant_opening(value))
    else:
        raise TypeError(
            f"printing a {type_of(value).__name__} is not supported in a native function"
        )
    write_words("0]],")


@implements(print)
def print_(*values: Any, sep: Any = " ", end: Any = "\n", flush: Any = False) -> None:
    write_words(MARK + _opening("print", sep, end))
    for value in values:
        _write(value)
    write_words("0]]\n")


def _from_bits(words: list[int], name: str) -> Any:
    dtype = dtypes.dtype_of(dtypes.code_of_name(name))
    return np.array(words, f"u{dtype.itemsize // (2 if dtype.kind == 'c' else 1)}").view(dtype)


def _read(kind: str, details: list[Any], items: list[Any]) -> Any:
    items = items[:-1]
    if kind in ("plain", "shown"):
        return details[0] if kind == "plain" else _Shown(*details)
    if kind == "array":
        name, ndim = details
        return _from_bits(items[ndim:], name).reshape(items[:ndim])
    if kind == "number":
        number = _from_bits(items, details[0])[0]
        return number.item() if details[1] else number
    values = [_read(*item) for item in items]
    if kind == "field":
        conversion, spec = details
        return format({"r": repr, "s": str, "a": ascii}.get(conversion, lambda x: x)(*values), spec)
    if kind == "joined":
        return "".join(values)
    return values if kind == "list" else tuple(values)


def replay(text: str) -> None:
    """Print what a call wrote. An exception may have cut its last line short."""
    for line in text.split(MARK):
        if line.endswith("\n"):
            _, (sep, end), items = json.loads(line)
            print(*[_read(*item) for item in items[:-1]], sep=sep, end=end, file=sys.stdout)
