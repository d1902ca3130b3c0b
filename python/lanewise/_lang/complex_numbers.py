"""Complex numbers, held as vectors `(re, im)`."""

from __future__ import annotations

from typing import Any

from lanewise._lang.matrix import Vector
from lanewise._lang.ops import atan2, cos, exp, log, select, sin, sqrt
from lanewise._lang.roles import library


@library
def cmul(z1: Any, z2: Any) -> Any:
    """Return the product of two complex numbers."""
    return Vector([z1[0] * z2[0] - z1[1] * z2[1], z1[0] * z2[1] + z1[1] * z2[0]])


@library
def cconj(z: Any) -> Any:
    """Return the conjugate of a complex number."""
    return Vector([z[0], -z[1]])


@library
def cdiv(z1: Any, z2: Any) -> Any:
    """Return the quotient of two complex numbers."""
    return cmul(z1, cinv(z2))


@library
def cinv(z: Any) -> Any:
    """Return the reciprocal of a complex number."""
    size = _modulus(z)
    return cconj(z) / size * (Vector([1, 1]) / size)


@library
def csqrt(z: Any) -> Any:
    """Return the square root of a complex number whose real part is not negative."""
    # The larger part has no cancellation, and gives the smaller by a division.
    larger = sqrt(abs(z[0]) / 2 + _modulus(z) / 2)
    smaller = abs(z[1]) / select(larger == 0, 1, 2 * larger)
    im = select(z[0] < 0, larger, smaller)
    return Vector([select(z[0] < 0, smaller, larger), select(z[1] < 0, -im, im)])


@library
def cexp(z: Any) -> Any:
    """Return e to the power of a complex number."""
    return exp(z[0]) * Vector([cos(z[1]), sin(z[1])])


@library
def clog(z: Any) -> Any:
    """Return the logarithm of a complex number whose imaginary part is in [-pi, pi]."""
    return Vector([log(_modulus(z)), atan2(z[1], z[0])])


@library
def cpow(z: Any, n: Any) -> Any:
    """Return a complex number to a real power."""
    angle = n * atan2(z[1], z[0])
    return _modulus(z) ** n * Vector([cos(angle), sin(angle)])


@library
def _modulus(z: Any) -> Any:
    """Return `z.norm()`, even where its squares would overflow or vanish."""
    larger, smaller = abs(z).max(), abs(z).min()
    ratio = smaller / select(larger == 0, 1, larger)
    return larger * sqrt(1 + ratio * ratio)
