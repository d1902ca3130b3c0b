"""Elementwise functions and casts. All but `bit_cast`, `popcnt` and `clz` work in Python too."""

from __future__ import annotations

import builtins
import functools
import operator
from typing import Any

import numpy as np

from lanewise._lang import dtypes
from lanewise._lang.host_matrix import HostMatrix, elementwise, unwrap
from lanewise._lang.roles import intrinsic, library, replaces, require_plain_kernel


@intrinsic
def cast(x: Any, dtype: Any) -> Any:
    """Convert each component to a scalar type. Floats truncate toward zero, and integers wrap."""
    target = dtypes.resolve_scalar(dtype).numpy
    return elementwise(lambda a: np.asarray(a).astype(target), x)


@intrinsic
def bit_cast(x: Any, dtype: Any) -> Any:
    """Read the bits of each component as another type of the same width."""
    require_plain_kernel("bit_cast")
    target = dtypes.resolve_scalar(dtype).numpy

    def reinterpret(a: Any) -> Any:
        kind = "f" if np.asarray(a).dtype.kind == "f" else "u"
        return np.asarray(a).astype(f"{kind}{target.itemsize}").view(target)

    return elementwise(reinterpret, x)


@intrinsic
def sin(x: Any) -> Any:
    """Return the sine of an angle in radians."""
    return elementwise(np.sin, x)


@intrinsic
def cos(x: Any) -> Any:
    """Return the cosine of an angle in radians."""
    return elementwise(np.cos, x)


@intrinsic
def tan(x: Any) -> Any:
    """Return the tangent of an angle in radians."""
    return elementwise(np.tan, x)


@intrinsic
def asin(x: Any) -> Any:
    """Return the angle in [-pi/2, pi/2] whose sine is `x`."""
    return elementwise(np.arcsin, x)


@intrinsic
def acos(x: Any) -> Any:
    """Return the angle in [0, pi] whose cosine is `x`."""
    return elementwise(np.arccos, x)


@intrinsic
def atan2(y: Any, x: Any) -> Any:
    """Return the angle of the point (x, y), in [-pi, pi]."""
    return elementwise(np.arctan2, y, x)


@intrinsic
def tanh(x: Any) -> Any:
    """Return the hyperbolic tangent."""
    return elementwise(np.tanh, x)


@intrinsic
def exp(x: Any) -> Any:
    """Return e to the power `x`."""
    return elementwise(np.exp, x)


@intrinsic
def log(x: Any) -> Any:
    """Return the natural logarithm."""
    return elementwise(np.log, x)


@intrinsic
def sqrt(x: Any) -> Any:
    """Return the square root."""
    return elementwise(np.sqrt, x)


@intrinsic
def rsqrt(x: Any) -> Any:
    """Return the reciprocal of the square root."""
    return elementwise(lambda a: 1 / np.sqrt(a), x)


@replaces(builtins.abs)
@intrinsic
def abs(x: Any) -> Any:
    """Return the absolute value."""
    return builtins.abs(x)


@replaces(builtins.pow)
@library
def pow(base: Any, exponent: Any) -> Any:
    """Return `base ** exponent`."""
    return base**exponent


def _rounded(function: Any, x: Any, dtype: Any) -> Any:
    result = elementwise(lambda a: a if np.asarray(a).dtype.kind in "biu" else function(a), x)
    return result if dtype is None else cast(result, dtype)


@intrinsic
def floor(x: Any, dtype: Any = None) -> Any:
    """Round down. The result keeps the type of `x` unless `dtype` is given."""
    return _rounded(np.floor, x, dtype)


@intrinsic
def ceil(x: Any, dtype: Any = None) -> Any:
    """Round up. The result keeps the type of `x` unless `dtype` is given."""
    return _rounded(np.ceil, x, dtype)


@intrinsic
def round(x: Any, dtype: Any = None) -> Any:
    """Round to the nearest integer. The result keeps the type of `x` unless `dtype` is given.

    Halves go away from zero at run time, and to the even neighbour in Python and in constants.
    """
    return _rounded(np.round, x, dtype)


def _extreme(on_integers: Any, on_arrays: Any, values: tuple[Any, ...]) -> Any:
    if len(values) == 1 and isinstance(values[0], (list, tuple, range)):
        values = tuple(values[0])
    if all(isinstance(value, int) for value in values):
        return on_integers(values)
    return functools.reduce(functools.partial(elementwise, on_arrays), values)


@replaces(builtins.min)
@intrinsic
def min(*values: Any) -> Any:
    """Return the least of the values, for each component. A NaN loses to a number."""
    return _extreme(builtins.min, np.fmin, values)


@replaces(builtins.max)
@intrinsic
def max(*values: Any) -> Any:
    """Return the greatest of the values, for each component. A NaN loses to a number."""
    return _extreme(builtins.max, np.fmax, values)


@intrinsic
def select(condition: Any, a: Any, b: Any) -> Any:
    """Return `a` where the condition holds and `b` elsewhere. Both are evaluated."""
    return elementwise(np.where, condition, a, b)


@intrinsic
def raw_div(a: Any, b: Any) -> Any:
    """Divide as C does: an integer quotient truncates toward zero."""
    is_integer = all(np.asarray(unwrap(x)).dtype.kind in "biu" for x in (a, b))
    return elementwise(np.floor_divide, a - raw_mod(a, b), b) if is_integer else a / b


@intrinsic
def raw_mod(a: Any, b: Any) -> Any:
    """Return the remainder as C does, with the sign of `a`."""
    return elementwise(np.fmod, a, b)


@intrinsic
def bit_shr(a: Any, b: Any) -> Any:
    """Shift right, bringing in zeros whatever the sign. Python integers are `default_ip` wide."""
    bits = 8 * dtypes.resolve_scalar(int).numpy.itemsize
    return elementwise(lambda x, n: np.where((x < 0) & (n > 0), x % 2**bits, x) >> n, a, b)


@intrinsic
def zero(x: Any) -> Any:
    """Return zeros with the type and shape of `x`."""
    return elementwise(np.zeros_like, x)


@intrinsic
def one(x: Any) -> Any:
    """Return ones with the type and shape of `x`."""
    return elementwise(np.ones_like, x)


@intrinsic
def popcnt(x: Any) -> Any:
    """Return the number of bits that are set in an integer."""
    require_plain_kernel("popcnt")
    return _of_bits(lambda bits, width: bits.bit_count(), x)


@intrinsic
def clz(x: Any) -> Any:
    """Return the number of zero bits above an integer's highest one."""
    require_plain_kernel("clz")
    return _of_bits(lambda bits, width: width - bits.bit_length(), x)


def _of_bits(function: Any, x: Any) -> Any:
    """Python integers are `default_ip` wide, unless they need more."""
    default = 8 * dtypes.resolve_scalar(int).numpy.itemsize

    def apply(n: Any) -> int:
        width = default if int(n).bit_length() <= default else 64
        return function(int(n) % 2**width, width)

    return elementwise(np.vectorize(apply), x)


# The rest serves the standard library.


@intrinsic
def fold(combiner: str, values: Any) -> Any:
    """Combine a list's items, or all of a matrix's components, by "add", "min" or "max"."""
    items = values if isinstance(values, list) else np.ravel(unwrap(values)).tolist()
    combine: Any = {"add": operator.add, "min": min, "max": max}[combiner]
    return functools.reduce(combine, items)


@intrinsic
def shape_of(x: Any) -> tuple[int, ...]:
    """Return the shape of a scalar, vector or matrix."""
    return np.shape(unwrap(x))


@intrinsic
def dtype_of(x: Any) -> Any:
    """Return the scalar type of a scalar, vector or matrix."""
    return dtypes.from_numpy(np.asarray(unwrap(x)).dtype)


@intrinsic
def filled(shape: tuple[int, ...], value: Any) -> Any:
    """Return a vector or matrix with `value` in every component."""
    return HostMatrix._view(np.full(shape, value))


def require(condition: bool, message: str) -> None:
    """Raise a `TypeError` unless a static condition holds."""
    if not condition:
        raise TypeError(message)
