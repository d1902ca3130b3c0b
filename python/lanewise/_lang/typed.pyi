# At run time `f32`, `vec3` and `NDArray[f32, 2]` are objects, which checkers refuse as annotations.
# So here scalars are Python's numbers, and the rest are types that allow everything.

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypeVar

# A stub exports what it imports only if it says so.
__all__ = ["MatrixBase", "NDArray", "dataclass_transform"]

bf16: TypeAlias = float
bfloat16: TypeAlias = float
f16: TypeAlias = float
f32: TypeAlias = float
f64: TypeAlias = float
float16: TypeAlias = float
float32: TypeAlias = float
float64: TypeAlias = float
i8: TypeAlias = int
i16: TypeAlias = int
i32: TypeAlias = int
i64: TypeAlias = int
int8: TypeAlias = int
int16: TypeAlias = int
int32: TypeAlias = int
int64: TypeAlias = int
u1: TypeAlias = int
u8: TypeAlias = int
u16: TypeAlias = int
u32: TypeAlias = int
u64: TypeAlias = int
uint1: TypeAlias = int
uint8: TypeAlias = int
uint16: TypeAlias = int
uint32: TypeAlias = int
uint64: TypeAlias = int

Template: TypeAlias = Any

# mypy takes this name to be true, and a variable of type Any to be a type with any parameters.
# pyright does neither, but it prefers a class to an import, and it obeys `__class_getitem__`.
MYPY = False
_F = TypeVar("_F")
_unchecked: Any
if MYPY:
    from builtins import object as MatrixBase

    from typing_extensions import dataclass_transform

    from lanewise._lang.typed import _unchecked as NDArray
    from lanewise._lang.typed import _unchecked as _Value
else:
    # With the real one, pyright would not believe that `lw.dataclass` replaces the class.
    def dataclass_transform() -> Callable[[_F], _F]: ...

    class MatrixBase(Any): ...

    class NDArray(Any, Protocol):
        def __class_getitem__(cls, dtype_and_ndim: Any) -> Any: ...

    class _Value(Any):
        def __new__(cls, *pieces: Any) -> Any: ...

vec2 = _Value
vec3 = _Value
vec4 = _Value
ivec2 = _Value
ivec3 = _Value
ivec4 = _Value
uvec2 = _Value
uvec3 = _Value
uvec4 = _Value
mat2 = _Value
mat3 = _Value
mat4 = _Value
