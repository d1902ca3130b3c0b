"""The `math` module, which raises where NumPy would give a NaN or an infinity."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from lanewise._native import registry
from lanewise._native.primitives import convert, index, op, weak
from lanewise._native.registry import implements

registry.FOLDED.update(function for function in vars(math).values() if callable(function))


def _double(x: Any) -> Any:
    return convert(float(x), float)


def _define(name: str, spelling: str, has_domain: bool, on_infinity: Any) -> None:
    def function(*arguments: Any) -> Any:
        inputs = [_double(x) for x in arguments]
        result = op(spelling, *inputs)
        had_nan, were_finite = False, True
        for x in inputs:
            had_nan, were_finite = np.isnan(x) | had_nan, np.isfinite(x) & were_finite
        if has_domain and np.isnan(result) & ~had_nan:
            raise ValueError("math domain error")
        if on_infinity is ValueError and np.isinf(result) & were_finite:
            raise ValueError("math domain error")
        if on_infinity is OverflowError and np.isinf(result) & were_finite:
            raise OverflowError("math range error")
        return weak(result)

    def of_one(x: Any, /) -> Any:
        return function(x)

    def of_two(x: Any, y: Any, /) -> Any:
        return function(x, y)

    is_binary = name in ("atan2", "copysign", "fmod", "remainder")
    implements(getattr(math, name, "math." + name))(of_two if is_binary else of_one)


for _name in ("atan", "atan2", "tanh", "asinh", "cbrt", "copysign"):
    _define(_name, _name, False, None)
for _name in ("sin", "cos", "tan", "asin", "acos", "acosh", "remainder"):
    _define(_name, _name, True, None)
for _name in ("log2", "log10", "log1p", "atanh"):
    _define(_name, _name, True, ValueError)
for _name in ("exp", "exp2", "expm1", "sinh", "cosh"):
    _define(_name, _name, False, OverflowError)
_define("fabs", "abs", False, None)
_define("fmod", "rem", True, None)


@implements(math.sqrt)
def sqrt(x: Any, /) -> Any:
    if _double(x) < 0:
        raise ValueError("math domain error")
    return weak(np.sqrt(_double(x)))


@implements(math.hypot)
def hypot(*coordinates: Any) -> Any:
    sides = [abs(_double(x)) for x in coordinates] or [np.float64(0)]
    length = sides[0]
    for side in sides[1:]:
        length = op("hypot", length, side)
    return weak(length)


@implements(math.log)
def log(x: Any, base: Any = None, /) -> Any:
    if _double(x) <= 0:
        raise ValueError("math domain error")
    natural = weak(np.log(_double(x)))
    return natural if base is None else natural / log(base)


@implements(math.pow)
def pow_(x: Any, y: Any, /) -> Any:
    result = _double(x) ** float(y)
    were_finite = np.isfinite(_double(x)) & np.isfinite(_double(y))
    if were_finite & (np.isnan(result) | (np.isinf(result) & (x == 0))):
        raise ValueError("math domain error")
    if were_finite & np.isinf(result):
        raise OverflowError("math range error")
    return weak(result)


@implements(getattr(math, "fma", "math.fma"))
def fma(x: Any, y: Any, z: Any, /) -> Any:
    return weak(op("fma", _double(x), _double(y), _double(z)))


def _define_rounding(name: str) -> None:
    @implements(getattr(math, name))
    def function(x: Any, /) -> Any:
        return int(x if x.dtype.kind in "biu" else op(name, _double(x)))


def _define_by_ufunc(name: str) -> None:
    ufunc = getattr(np, name)

    @implements(getattr(math, name))
    def function(x: Any, /) -> Any:
        return weak(ufunc(_double(x)))


for _name in ("floor", "ceil", "trunc"):
    _define_rounding(_name)
for _name in ("isnan", "isinf", "isfinite", "degrees", "radians"):
    _define_by_ufunc(_name)


@implements(math.gcd)
def gcd(a: Any, b: Any, /) -> Any:
    return weak(np.gcd(index(a), index(b)))


@implements(math.prod)
def prod(iterable: Any, /, *, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start
