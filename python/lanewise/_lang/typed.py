"""The types that programs write as annotations. Type checkers read typed.pyi instead."""

from lanewise._lang.annotations import NdarrayType, Template  # noqa: F401
from lanewise._lang.dtypes import *  # noqa: F403
from lanewise._lang.dtypes import DefaultUnsigned
from lanewise._lang.matrix import MatrixType

NDArray = NdarrayType
vec2, vec3, vec4 = (MatrixType((n,), float) for n in (2, 3, 4))
ivec2, ivec3, ivec4 = (MatrixType((n,), int) for n in (2, 3, 4))
uvec2, uvec3, uvec4 = (MatrixType((n,), DefaultUnsigned) for n in (2, 3, 4))
mat2, mat3, mat4 = (MatrixType((n, n), float) for n in (2, 3, 4))
