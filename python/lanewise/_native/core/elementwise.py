"""What each ufunc does to one element. Kinds are NumPy's, and ``m`` is int64 with uint64."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanewise._native.core import complex_math as cm
from lanewise._native.core.creation import as_operand, promote
from lanewise._native.primitives import convert, copy_as, elementwise, op, part, rearranged, select
from lanewise._native.registry import implements
from lanewise._native.ufuncs import Rule, define

_COSTLY = 20


def _square(x: Any) -> Any:
    return x * x


def _reciprocal(x: Any) -> Any:
    return 1 / x


def _sign(x: Any) -> Any:
    return select(x != x, x, convert(x > 0, x.dtype) - convert(x < 0, x.dtype))


def _float_remainder(a: Any, b: Any) -> Any:
    rest = op("rem", a, b)
    signed = select((b < 0) != (rest < 0), rest + b, rest)
    return select(rest == 0, np.copysign(rest, b), signed)


def _float_floor_divide(a: Any, b: Any) -> Any:
    rest = op("rem", a, b)
    exact = (a - rest) / b - convert((rest != 0) & ((b < 0) != (rest < 0)), a.dtype)
    floor = np.floor(exact)
    rounded = select(exact - floor > 0.5, floor + 1, floor)
    return select(b == 0, a / b, select(exact == 0, np.copysign(exact, a / b), rounded))


def _integer_power(a: Any, b: Any) -> Any:
    if b < 0:
        raise ValueError("Integers to negative integer powers are not allowed.")
    return op("powi", a, b)


def _logaddexp(a: Any, b: Any) -> Any:
    return select(a == b, a + 0.6931471805599453, np.maximum(a, b) + np.log1p(np.exp(-abs(a - b))))


def _heaviside(x: Any, at_zero: Any) -> Any:
    return select(x == 0, at_zero, select(x != x, x, convert(x > 0, x.dtype)))


def _gcd(a: Any, b: Any) -> Any:
    a, b = abs(a), abs(b)
    while b != 0:
        a, b = b, a % b
    return a


def _lcm(a: Any, b: Any) -> Any:
    return abs(a // _gcd(a, b) * b)


def _is_nan(x: Any) -> Any:
    return x != x


def _is_infinite(x: Any) -> Any:
    return (abs(x.real) == np.inf) | (abs(x.imag) == np.inf)


def _is_finite(x: Any) -> Any:
    return (abs(x.real) < np.inf) & (abs(x.imag) < np.inf)


def _signbit(x: Any) -> Any:
    return np.copysign(1, x) < 0


def _round_parts(x: Any) -> Any:
    return cm.make(np.rint(x.real), np.rint(x.imag))


def _scaled(factor: float) -> Any:
    def scale(x: Any) -> Any:
        return x * factor

    return scale


def _swapped(test: Any) -> Any:
    def swapped(a: Any, b: Any) -> Any:
        return test(b, a)

    return swapped


def _define_comparison(ufunc: np.ufunc, spelling: str, of_complex: Any) -> None:
    def of_mixed_signs(a: Any, b: Any) -> Any:
        unsigned = op(spelling, convert(a, np.uint64), convert(b, np.uint64))
        first, second = op("ge", a, 0), op("ge", b, 0)
        return select(first & second, unsigned, op(spelling, first, second))

    define(ufunc, biuf=spelling, c=of_complex, m=of_mixed_signs)


def _as_booleans(*types: Any) -> Any:
    return [np.dtype(bool)] * (len(types) + 1)


define(np.add, b="or", iufc="add")
define(np.subtract, iufc="sub")
define(np.multiply, b="and", iuf="mul", c=cm.multiply)
define(np.divide, 4, f="div", c=cm.divide)
define(np.floor_divide, 8, iu="floordiv", f=_float_floor_divide)
define(np.remainder, 8, iu="mod", f=_float_remainder)
define(np.fmod, 8, iuf="rem")
define(np.power, 2 * _COSTLY, "i", iu=_integer_power, f="pow", c=cm.power)
define(np.float_power, 2 * _COSTLY, f="pow", c=cm.power)
define(np.negative, iufc="neg")
define(np.positive, 0, iufc=None)
define(np.conjugate, biuf=None, c=cm.conjugate)
define(np.absolute, bu=None, fi="abs", c=cm.absolute)
define(np.fabs, f="abs")
define(np.sign, 3, iuf=_sign, c=cm.sign)
define(np.square, iufc=_square)
define(np.reciprocal, 4, iuf=_reciprocal, c=cm.reciprocal)
define(np.sqrt, 6, f="sqrt", c=cm.sqrt)
define(np.rint, f="rint", c=_round_parts)
define(np.copysign, f="copysign")
define(np.minimum, 2, b="and", iu="min", f="minimum", c=cm.minimum)
define(np.maximum, 2, b="or", iu="max", f="maximum", c=cm.maximum)
define(np.fmin, 2, b="and", iuf="min", c=cm.fmin)
define(np.fmax, 2, b="or", iuf="max", c=cm.fmax)
define(np.bitwise_and, biu="and")
define(np.bitwise_or, biu="or")
define(np.bitwise_xor, biu="xor")
define(np.invert, biu="not")
define(np.left_shift, iu="shl")
define(np.right_shift, iu="shr")
define(np.gcd, _COSTLY, iu=_gcd)
define(np.lcm, _COSTLY, iu=_lcm)
define(np.logaddexp, 2 * _COSTLY, f=_logaddexp)
define(np.heaviside, 3, f=_heaviside)
define(np.isnan, biufc=_is_nan)
define(np.isinf, biufc=_is_infinite)
define(np.isfinite, biufc=_is_finite)
define(np.signbit, f=_signbit)

for _name in ("floor", "ceil", "trunc"):
    define(getattr(np, _name), biu=None, f=_name)
for _name in "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh".split():
    define(getattr(np, _name), _COSTLY, f=_name, c=getattr(cm, _name))
for _name in ("cbrt", "hypot"):
    define(getattr(np, _name), _COSTLY, f=_name)
for _name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh"):
    define(getattr(np, "arc" + _name), _COSTLY, f="a" + _name)
for _name in ("deg2rad", "radians"):
    define(getattr(np, _name), f=_scaled(np.pi / 180))
for _name in ("rad2deg", "degrees"):
    define(getattr(np, _name), f=_scaled(180 / np.pi))
for _name in ("and", "or", "xor", "not"):
    define(getattr(np, "logical_" + _name), like=_as_booleans, b=_name)

_define_comparison(np.equal, "eq", cm.equal)
_define_comparison(np.not_equal, "ne", cm.not_equal)
_define_comparison(np.less, "lt", cm.less)
_define_comparison(np.less_equal, "le", cm.less_equal)
_define_comparison(np.greater, "gt", _swapped(cm.less))
_define_comparison(np.greater_equal, "ge", _swapped(cm.less_equal))


def _where_types(_condition: Any, x: Any, y: Any) -> Any:
    return [np.dtype(bool)] + [promote(x, y)] * 3


def _choose(condition: Any, x: Any, y: Any) -> Any:
    return select(condition, x, y)


CHOOSE = Rule(_where_types, biufc=_choose)


@implements(np.where)
def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    if x is None and y is None:
        return np.nonzero(condition)
    chosen = elementwise(CHOOSE, None, None, condition, x, y)
    return chosen if isinstance(chosen, np.ndarray) else copy_as(chosen, (), chosen.dtype)


@implements(np.clip, method="clip")
def clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Any:
    a = as_operand(a)
    if a.dtype.kind == "V":  # There is no loop for bfloat16.
        a = convert(a, np.float32)
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if a.dtype.kind in "iu" and a.dtype != np.int64:  # A Python int beyond the type is no bound.
        limits = np.iinfo(a.dtype)
        if type(low) is int:
            low = select(low < limits.min, limits.min, low)
        if type(high) is int and a.dtype != np.uint64:
            high = select(high > limits.max, limits.max, high)
    if low is not None:
        a = np.maximum(a, low)
    return np.positive(a, out) if high is None else np.minimum(a, high, out)


@implements(np.real, attribute="real")
def real(val: Any) -> Any:
    val = as_operand(val)
    return part(val, 0) if val.dtype.kind == "c" else val


@implements(np.imag, attribute="imag")
def imag(val: Any) -> Any:
    val = as_operand(val)
    if val.dtype.kind == "c":
        return part(val, 1)
    if isinstance(val, np.ndarray):
        return rearranged(np.zeros_like(val), val.shape, range(val.ndim), True)
    return type(val)(0)


@implements(method="conjugate")
@implements(method="conj")
def _conjugate_method(a: Any) -> Any:
    if a.dtype.kind != "c":
        return a
    return complex(a.real, -a.imag) if type(a) is complex else np.conjugate(a)


@implements(np.angle)
def angle(z: Any, deg: Any = False) -> Any:
    radians = np.arctan2(imag(z), real(z))
    return np.rad2deg(radians) if deg else radians


@implements(np.round, np.around, method="round")
def round_(a: Any, decimals: Any = 0) -> Any:
    a = as_operand(a)
    if a.dtype.kind in "iu":
        scale = 10.0 ** (-decimals)
        return np.positive(a) if decimals >= 0 else convert(np.rint(a / scale) * scale, a.dtype)
    if a.dtype.kind == "b":
        return np.rint(a)
    scale = 10.0 ** abs(decimals)
    return np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale
