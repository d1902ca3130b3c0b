"""Operators, and the ways to call a ufunc."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from lanewise._native import ufuncs
from lanewise._native.core import complex_math
from lanewise._native.core.compressed import is_sparse, sparse_product
from lanewise._native.core.creation import as_operand, is_sequence, operand_type
from lanewise._native.core.products import matmul
from lanewise._native.primitives import (
    assign,
    convert,
    elementwise,
    is_static,
    known,
    op,
    select,
    selection_parts,
    settled,
    type_of,
    weak,
)
from lanewise._native.registry import UFUNC_METHODS, static
from lanewise._native.ufuncs import Rule

_UFUNCS: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "//": np.floor_divide,
    "%": np.remainder,
    "<<": np.left_shift,
    ">>": np.right_shift,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "~": np.invert,
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "+x": np.positive,
    "-x": np.negative,
}


@static
@functools.cache
def _fixed_power(exponent: float, is_ufunc: bool) -> Any:
    """Return a rule that is faster than `np.power` for a constant exponent, and within 4 ulp."""
    whole = int(abs(exponent)) if abs(exponent) < 9 else 0

    def by_multiplying(x: Any, _exponent: Any) -> Any:
        result = x
        for _ in range(whole - 1):
            result = result * x
        return result if exponent > 0 else 1 / result

    def by_root(x: Any, _exponent: Any) -> Any:
        if exponent == 0.5 and (is_ufunc or x.dtype.kind == "c"):
            return np.sqrt(x)
        x = select(x == -np.inf, np.inf, x + 0.0)
        result = op("powi", x, whole) * np.sqrt(x)
        return result if exponent > 0 else 1 / result

    if whole == abs(exponent) > 0:
        integers = ufuncs.RULES[np.power].functions["i"] if exponent < 0 else by_multiplying
        cost = whole - 1 if exponent > 0 else whole + 3
        return Rule(np.power, cost, "i" if exponent < 0 else "", iu=integers, fc=by_multiplying)
    if whole + 0.5 == abs(exponent) < 4:
        return Rule(np.power, 12, f=by_root, c=by_root if exponent == 0.5 else complex_math.power)
    return np.power


def _root_or_power(x: Any, exponent: Any) -> Any:
    return np.sqrt(x) if known(exponent == 0.5) else op("pow", x, exponent)


@static
@functools.cache
def _uniform_power() -> Rule:
    """Given one exponent for all, the ufunc takes 0.5 as a root, which differs at -inf and -0.0."""
    usual = ufuncs.RULES[np.power]
    return Rule(np.power, usual.cost, usual.raises, **{**usual.functions, "f": _root_or_power})


def _power_rule(exponent: Any, is_ufunc: Any) -> Any:
    if is_static(exponent) and type(exponent) in (int, float):
        return _fixed_power(exponent, is_ufunc)
    return _uniform_power() if is_ufunc and np.ndim(exponent) == 0 else np.power


def _apply(ufunc: Any, dtype: Any, shape: Any, *operands: Any) -> Any:
    rule = _power_rule(operands[1], True) if ufunc is np.power else ufunc
    return elementwise(rule, dtype, shape, *operands)


def _power(a: Any, b: Any) -> Any:
    if isinstance(a, np.ndarray) and a.dtype == bool and is_static(b) and type(b) is int and b == 2:
        return np.square(a)
    is_ufunc = isinstance(a, np.ndarray) or isinstance(b, np.ndarray)
    return elementwise(_power_rule(b, is_ufunc), None, None, a, b)


@static
def _check_types(ufunc: Any, dtype: Any, out: Any, types: Any, casting: Any) -> None:
    result = ufuncs.loop_types(ufunc, types, dtype)[-1]
    if not np.can_cast(result, out, casting):
        raise TypeError(
            f"Cannot cast ufunc '{ufunc.__name__}' output from {result!r} to {out!r} with casting "
            f"rule {casting!r}"
        )


def _check_cast(
    ufunc: Any, dtype: Any, out: Any, *operands: Any, casting: Any = "same_kind"
) -> None:
    """NumPy complains of types before it looks at shapes."""
    _check_types(
        ufunc, dtype, out.dtype, [operand_type(as_operand(item)) for item in operands], casting
    )


def call_ufunc(
    ufunc: Any,
    /,
    *operands: Any,
    out: Any = None,
    dtype: Any = None,
    where: Any = None,
    casting: Any = "same_kind",
) -> Any:
    if casting != "same_kind" and (casting != "unsafe" or dtype is not None):
        raise TypeError(f"casting={casting!r} is not supported here in a native function")
    if not ufunc.nin <= len(operands) <= ufunc.nin + 1:
        raise TypeError(f"{ufunc.__name__}() takes {ufunc.nin} inputs, and perhaps an output")
    if len(operands) > ufunc.nin:
        operands, out = operands[:-1], operands[-1]
    if is_sequence(out):
        out = out[0]
    if out is None:
        return _apply(ufunc, dtype, None, *operands)
    if not isinstance(out, np.ndarray):
        raise TypeError("return arrays must be of ArrayType")
    _check_cast(ufunc, dtype, out, *operands, casting=casting)
    result = _apply(ufunc, dtype, out.shape, *operands)
    if where is not None:
        result = np.where(where, convert(result, out.dtype), out)
    assign(out, result)
    return out


def update_in_place(symbol: Any, target: Any, value: Any) -> Any:
    if symbol == "@":
        return matmul(target, value, target)
    return call_ufunc(_UFUNCS[symbol], target, value, target)


def updated_copy(symbol: Any, old: Any, value: Any) -> Any:
    """Return what `update_in_place` would leave in an array that nothing else holds."""
    ufunc = _UFUNCS[symbol]
    stays_masked = selection_parts(old) is not None and (
        np.ndim(value) == 0 or selection_parts(value) is not None
    )
    _check_cast(ufunc, None, old, old, value)
    return _apply(ufunc, None, None if stays_masked else old.shape, old, value)


def _outer(ufunc: Any, a: Any, b: Any, /, out: Any = None, dtype: Any = None) -> Any:
    a, b = np.asarray(a), np.asarray(b)
    return call_ufunc(ufunc, a[(..., *[None] * b.ndim)], b, out=out, dtype=dtype)


UFUNC_METHODS["outer"] = _outer


def _matrix_product(a: Any, b: Any) -> Any:
    return sparse_product(a, b) if is_sparse(type_of(a)) or is_sparse(type_of(b)) else matmul(a, b)


def _strong(number: Any) -> Any:
    return convert(number, int if type(number) is bool else type(number))


def _dividing(ufunc: np.ufunc) -> Any:
    def divide(a: Any, b: Any) -> Any:
        if b == 0:
            raise ZeroDivisionError("division by zero")
        return weak(elementwise(ufunc, None, None, _strong(a), _strong(b)))

    return divide


def _shifting(ufunc: np.ufunc) -> Any:
    def shift(a: Any, b: Any) -> Any:
        if b < 0:
            raise ValueError("negative shift count")
        return weak(elementwise(ufunc, None, None, _strong(a), _strong(b)))

    return shift


def _python_power(a: Any, b: Any) -> Any:
    if isinstance(a, int) and isinstance(b, int):
        is_negative = settled(b < 0)
        if not is_static(is_negative) or not is_negative:
            if is_negative:
                raise ValueError("an int to a negative power is a float; make the base a float")
            return weak(op("powi", _strong(a), _strong(b)))
        a = float(a)
    if not is_static(b) or b.real < 0 or b.imag != 0:
        if (a == 0) & ((b.real < 0) | (b.imag != 0)) & np.isfinite(b):
            raise ZeroDivisionError("zero cannot be raised to a negative or complex power")
    if isinstance(b, float) and not isinstance(a, complex) and (not is_static(b) or b % 1 != 0):
        is_complex = settled((a < 0) & (np.floor(b) < b) & np.isfinite(a))
        if is_static(is_complex) and is_complex:
            a = complex(a)
        elif is_complex:
            raise ValueError("a negative number to a fractional power is complex; make it so first")
    result = elementwise(_power_rule(b, False), None, None, _strong(a), b)
    if not is_static(b) or isinstance(b, complex) or not 0 <= b <= (16 if type(a) is int else 1):
        if known(np.isinf(result) & np.isfinite(a) & np.isfinite(b)):
            raise OverflowError("Numerical result out of range")
    return weak(result)


def _rounded(number: Any) -> Any:
    """Return an int's float, and what that is short by. Each of the two parts here is exact."""
    nearest = float(number)
    return nearest, (float(number & -4096) - nearest) + float(number & 4095)


def _divide_exactly(a: Any, b: Any) -> Any:
    (top, top_error), (bottom, bottom_error) = _rounded(a), _rounded(b)
    quotient = top / bottom
    rest = weak(op("fma", -quotient, bottom, top)) + top_error - quotient * bottom_error
    return select((top_error == 0) & (bottom_error == 0), quotient, quotient + rest / bottom)


def _comparing_exactly(ufunc: np.ufunc) -> Any:
    def compare(a: Any, b: Any) -> Any:
        (x, x_error), (y, y_error) = [_rounded(k) if type(k) is int else (k, 0.0) for k in (a, b)]
        return weak(ufunc(select(x == y, x_error, x), select(x == y, y_error, y)))

    return compare


@functools.cache
def _counting_booleans(ufunc: np.ufunc) -> Rule:
    """Return the rule by which Python's bools act as the ints that they are."""

    def types(*operands: Any) -> Any:
        return ufuncs.resolve(ufunc, [int if kind is bool else kind for kind in operands])

    return Rule(types, **ufuncs.RULES[ufunc].functions)


_PYTHON_OPERATORS = {
    **{symbol: _dividing(_UFUNCS[symbol]) for symbol in ("/", "//", "%")},
    **{symbol: _shifting(_UFUNCS[symbol]) for symbol in ("<<", ">>")},
    "**": _python_power,
}


# For ints that may be too large for a float to hold.
_EXACT_OPERATORS = {
    **{
        symbol: _comparing_exactly(_UFUNCS[symbol]) for symbol in ("==", "!=", "<", "<=", ">", ">=")
    },
    "/": _divide_exactly,
}


def find_operator(symbol: str, is_python: bool, has_large_int: bool) -> Any:
    """Return a ufunc, a rule or a function. `is_python` says that no operand is NumPy's."""
    if has_large_int:
        return _EXACT_OPERATORS[symbol]
    if symbol == "@":
        return _matrix_product
    if not is_python:
        return _power if symbol == "**" else _UFUNCS[symbol]
    if symbol in ("+", "-", "*", "+x", "-x", "~"):
        return _counting_booleans(_UFUNCS[symbol])
    return _PYTHON_OPERATORS.get(symbol) or _UFUNCS[symbol]
