"""Functions of one complex number or two."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanewise._native.primitives import convert, op, part, select


def make(real: Any, imag: Any) -> Any:
    return op("make", real, imag)


def multiply(a: Any, b: Any) -> Any:
    x, y, u, v = part(a, 0), part(a, 1), part(b, 0), part(b, 1)
    return make(x * u - y * v, x * v + y * u)


def square(a: Any) -> Any:
    return multiply(a, a)


def conjugate(a: Any) -> Any:
    return make(a.real, -a.imag)


def divide(a: Any, b: Any) -> Any:
    """Divide by Smith's method, which does not square the divisor."""
    x, y, u, v = part(a, 0), part(a, 1), part(b, 0), part(b, 1)
    is_wide = abs(u) >= abs(v)
    large, small = select(is_wide, u, v), select(is_wide, v, u)
    ratio = small / large
    scale = 1 / (large + small * ratio)
    real = select(is_wide, x + y * ratio, x * ratio + y) * scale
    imag = select(is_wide, y - x * ratio, y * ratio - x) * scale
    return select((u == 0) & (v == 0), make(x / abs(u), y / abs(u)), make(real, imag))


def reciprocal(a: Any) -> Any:
    return divide(convert(1, a.dtype), a)


def absolute(a: Any) -> Any:
    x, y = convert(abs(a.real), float), convert(abs(a.imag), float)
    if a.dtype == np.complex64:
        length = np.sqrt(x * x + y * y)
    else:
        larger = np.fmax(x, y)
        is_huge, is_tiny = larger > 2.0**500, larger < 2.0**-500
        scale = select(is_huge, 2.0**-600, select(is_tiny, 2.0**600, 1.0))
        undo = select(is_huge, 2.0**600, select(is_tiny, 2.0**-600, 1.0))
        length = np.sqrt((x * scale) ** 2 + (y * scale) ** 2) * undo
    return convert(select(np.fmax(x, y) == np.inf, np.inf, length), a.real.dtype)


def sign(a: Any) -> Any:
    length = absolute(a)
    return select(length == 0, 0, make(a.real / length, a.imag / length))


def exp(a: Any) -> Any:
    length = np.exp(a.real)
    return make(length * np.cos(a.imag), select(a.imag == 0, a.imag, length * np.sin(a.imag)))


def log(a: Any) -> Any:
    length = absolute(a)
    large, small = np.fmax(abs(a.real), abs(a.imag)), np.fmin(abs(a.real), abs(a.imag))
    near_one = np.log1p((large - 1) * (large + 1) + small * small) / 2
    is_near = (length > 0.71) & (length < 1.73)
    return make(select(is_near, near_one, np.log(length)), np.arctan2(a.imag, a.real))


def log2(a: Any) -> Any:
    return log(a) * 1.4426950408889634


def log10(a: Any) -> Any:
    return log(a) * 0.4342944819032518


def sqrt(a: Any) -> Any:
    large = np.sqrt(absolute(a) / 2 + abs(a.real) / 2)
    small = select(large == 0, 0, abs(a.imag) / (2 * large))
    is_right = a.real >= 0
    root = make(select(is_right, large, small), np.copysign(select(is_right, small, large), a.imag))
    return select(np.isinf(a.imag), make(abs(a.imag), a.imag), root)


def exp2(a: Any) -> Any:
    return exp(make(a.real * 0.6931471805599453, a.imag * 0.6931471805599453))


def expm1(a: Any) -> Any:
    real = np.expm1(a.real) * np.cos(a.imag) - 2 * np.sin(a.imag / 2) ** 2
    return make(real, np.exp(a.real) * np.sin(a.imag))


def log1p(a: Any) -> Any:
    return log(a + 1)


def _whole_power(a: Any, exponent: Any) -> Any:
    result, rest = convert(1, a.dtype), abs(exponent)
    while rest > 0:
        result = select(rest & 1, multiply(result, a), result)
        a, rest = square(a), rest >> 1
    return select(exponent < 0, reciprocal(result), result)


def power(a: Any, b: Any) -> Any:
    if (b.imag == 0) & (abs(b.real) < 100) & (b.real == np.rint(b.real)) & (a != 0):
        return _whole_power(a, convert(b.real, np.int32))
    of_zero = select(b.real > 0, convert(0, a.dtype), complex(np.nan, np.nan))
    return select(b == 0, 1, select(a == 0, of_zero, exp(multiply(b, log(a)))))


def sinh(a: Any) -> Any:
    return make(np.sinh(a.real) * np.cos(a.imag), np.cosh(a.real) * np.sin(a.imag))


def cosh(a: Any) -> Any:
    return make(np.cosh(a.real) * np.cos(a.imag), np.sinh(a.real) * np.sin(a.imag))


def tanh(a: Any) -> Any:
    """Use Kahan's form, which keeps its accuracy near the poles."""
    tangent, s = np.tan(a.imag), np.sinh(a.real)
    beta = 1 + tangent * tangent
    divisor = 1 + beta * s * s
    real = select(abs(a.real) > 22, np.sign(a.real), beta * np.sqrt(1 + s * s) * s / divisor)
    return make(real, tangent / divisor)


def _times_i(a: Any) -> Any:
    return make(-a.imag, a.real)


def sin(a: Any) -> Any:
    return -_times_i(sinh(_times_i(a)))


def cos(a: Any) -> Any:
    return cosh(_times_i(a))


def tan(a: Any) -> Any:
    return -_times_i(tanh(_times_i(a)))


def equal(a: Any, b: Any) -> Any:
    return (a.real == b.real) & (a.imag == b.imag)


def not_equal(a: Any, b: Any) -> Any:
    return ~equal(a, b)


def less(a: Any, b: Any) -> Any:
    is_ordered = ~np.isnan(a.imag) & ~np.isnan(b.imag)
    return ((a.real < b.real) & is_ordered) | ((a.real == b.real) & (a.imag < b.imag))


def less_equal(a: Any, b: Any) -> Any:
    return less(a, b) | equal(a, b)


def minimum(a: Any, b: Any) -> Any:
    return select(np.isnan(a) | less_equal(a, b), a, b)


def maximum(a: Any, b: Any) -> Any:
    return select(np.isnan(a) | less_equal(b, a), a, b)


def fmin(a: Any, b: Any) -> Any:
    return select(np.isnan(b) | less_equal(a, b), a, b)


def fmax(a: Any, b: Any) -> Any:
    return select(np.isnan(b) | less_equal(b, a), a, b)
