"""Vector types and functions in the manner of GLSL. Most work in Python too."""

from __future__ import annotations

from math import e, inf, nan, pi
from typing import Any

from lanewise._lang.bits import ffs, fns
from lanewise._lang.complex_numbers import cconj, cdiv, cexp, cinv, clog, cmul, cpow, csqrt
from lanewise._lang.matrix import Matrix as _Matrix
from lanewise._lang.matrix import Vector as _Vector
from lanewise._lang.ops import (
    acos,
    asin,
    atan2,
    ceil,
    clz,
    cos,
    exp,
    floor,
    log,
    max,
    min,
    popcnt,
    pow,
    round,
    sin,
    sqrt,
    tan,
    tanh,
)
from lanewise._lang.ops import cast as _cast
from lanewise._lang.ops import select as _select
from lanewise._lang.roles import library as _library
from lanewise._lang.transforms import rot_by_axis, rot_yaw_pitch_roll, rotation3d, scale, translate
from lanewise._lang.typed import (
    ivec2,
    ivec3,
    ivec4,
    mat2,
    mat3,
    mat4,
    uvec2,
    uvec3,
    uvec4,
    vec2,
    vec3,
    vec4,
)

__all__ = [
    "acos",
    "asin",
    "atan2",
    "cconj",
    "cdiv",
    "ceil",
    "cexp",
    "cinv",
    "clamp",
    "clog",
    "clz",
    "cmul",
    "cos",
    "cpow",
    "cross",
    "csqrt",
    "degrees",
    "determinant",
    "distance",
    "dot",
    "e",
    "exp",
    "eye",
    "ffs",
    "floor",
    "fns",
    "fract",
    "inf",
    "inverse",
    "isinf",
    "isnan",
    "ivec2",
    "ivec3",
    "ivec4",
    "length",
    "log",
    "log2",
    "mat2",
    "mat3",
    "mat4",
    "max",
    "min",
    "mix",
    "mod",
    "nan",
    "normalize",
    "pi",
    "popcnt",
    "pow",
    "radians",
    "reflect",
    "refract",
    "rot_by_axis",
    "rot_yaw_pitch_roll",
    "rotation2d",
    "rotation3d",
    "round",
    "scale",
    "sign",
    "sin",
    "smoothstep",
    "sqrt",
    "step",
    "tan",
    "tanh",
    "translate",
    "uvec2",
    "uvec3",
    "uvec4",
    "vdir",
    "vec2",
    "vec3",
    "vec4",
]


@_library
def mix(x: Any, y: Any, a: Any) -> Any:
    """Interpolate linearly, from `x` at `a = 0` to `y` at `a = 1`."""
    return x * (1.0 - a) + y * a


@_library
def clamp(x: Any, xmin: Any, xmax: Any) -> Any:
    """Raise `x` to at least `xmin`, then lower it to at most `xmax`."""
    return min(max(x, xmin), xmax)


@_library
def step(edge: Any, x: Any) -> Any:
    """Return 0.0 where `x < edge`, and 1.0 where `x >= edge`."""
    return _cast(x >= edge, float)


@_library
def smoothstep(edge0: Any, edge1: Any, x: Any) -> Any:
    """Ease from 0 at `edge0` to 1 at `edge1` along a cubic. The edges may be in either order."""
    t = clamp((x - edge0) / (edge1 - edge0), 0.0, 1.0)
    return t * t * (3.0 - 2.0 * t)


@_library
def fract(x: Any) -> Any:
    """Return `x - floor(x)`."""
    return x - floor(x)


@_library
def sign(x: Any) -> Any:
    """Return -1.0, 0.0 or 1.0."""
    return _cast(x > 0, float) - _cast(x < 0, float)


@_library
def mod(x: Any, y: Any) -> Any:
    """Return `x - y * floor(x / y)`."""
    return x - y * floor(x / y)


@_library
def log2(x: Any) -> Any:
    """Return the logarithm to base 2."""
    return log(x) / log(2.0)


@_library
def degrees(x: Any) -> Any:
    """Convert radians to degrees."""
    return x * (180 / pi)


@_library
def radians(x: Any) -> Any:
    """Convert degrees to radians."""
    return x * (pi / 180)


@_library
def isnan(x: Any) -> Any:
    """Return whether each component is a NaN. It is truthful under `fast_math` too."""
    return x != x


@_library
def isinf(x: Any) -> Any:
    """Return whether each component is infinite. It is truthful under `fast_math` too."""
    return abs(x) == inf


@_library
def length(x: Any) -> Any:
    """Return a vector's Euclidean length."""
    return x.norm()


@_library
def distance(x: Any, y: Any) -> Any:
    """Return the Euclidean distance between two points."""
    return (x - y).norm()


@_library
def dot(x: Any, y: Any) -> Any:
    """Return the dot product of two vectors."""
    return x.dot(y)


@_library
def cross(x: Any, y: Any) -> Any:
    """Return the cross product: a vector in 3-D, and a scalar in 2-D."""
    return x.cross(y)


@_library
def normalize(x: Any) -> Any:
    """Return the vector of length 1 in the direction of `x`."""
    return x.normalized()


@_library
def reflect(x: Any, n: Any) -> Any:
    """Return the direction `x` mirrored by a surface with the unit normal `n`."""
    return x - 2.0 * x.dot(n) * n


@_library
def refract(x: Any, n: Any, eta: Any) -> Any:
    """Return the unit direction `x` bent by a surface with the unit normal `n`.

    `eta` is the ratio of the refractive indices. Total internal reflection gives zeros.
    """
    cosine = x.dot(n)
    k = 1.0 - eta * eta * (1.0 - cosine * cosine)
    return _select(k < 0, 0.0, eta * x - (eta * cosine + sqrt(k)) * n)


@_library
def determinant(m: Any) -> Any:
    """Return the determinant of a square matrix of up to 4 rows."""
    return m.determinant()


@_library
def inverse(mat: Any) -> Any:
    """Return the inverse of a square matrix."""
    return mat.inverse()


@_library
def eye(n: int) -> Any:
    """Return the `n` by `n` identity matrix, of floats."""
    return _Matrix.identity(float, n)


@_library
def vdir(ang: Any) -> Any:
    """Return the 2-D unit vector at an angle from the x axis."""
    return _Vector([cos(ang), sin(ang)])


@_library
def rotation2d(ang: Any) -> Any:
    """Return the matrix that turns a 2-D vector counter-clockwise by an angle."""
    c, s = cos(ang), sin(ang)
    return _Matrix([[c, -s], [s, c]])
