"""Lanewise runs Python kernels on SIMD lanes and threads, directly on your memory."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from lanewise import _config, _lang, _logging, _runtime, compat, math, simt, types
from lanewise._archs import (
    amdgpu,
    arm64,
    cpu,
    cuda,
    dx11,
    dx12,
    gles,
    gpu,
    metal,
    opengl,
    vulkan,
    x64,
    x86_64,
)
from lanewise._errors import (
    LanewiseAssertionError,
    LanewiseCompilationError,
    LanewiseIndexError,
    LanewiseNameError,
    LanewiseRuntimeError,
    LanewiseRuntimeTypeError,
    LanewiseSyntaxError,
    LanewiseTypeError,
    LanewiseWarning,
    OutOfBoundsWarning,
    PerformanceWarning,
)
from lanewise._kernel import kernel
from lanewise._lang import *  # noqa: F403
from lanewise._logging import CRITICAL, DEBUG, ERROR, INFO, TRACE, WARN, set_logging_level
from lanewise._runtime import init, reset, sync
from lanewise._storage import (
    Backend,
    Field,
    Layout,
    MatrixField,
    MatrixNdarray,
    MatrixTensor,
    Ndarray,
    ScalarField,
    ScalarNdarray,
    Tensor,
    VectorNdarray,
    VectorTensor,
    field,
    from_dlpack,
    ndarray,
    tensor,
    unpickle,
    wrap,
)

__version__ = ".".join(map(str, _runtime.VERSION))

__all__ = [
    "Backend",
    "MatrixTensor",
    "Tensor",
    "VectorTensor",
    "from_dlpack",
    "tensor",
    "unpickle",
    "wrap",
    "CRITICAL",
    "DEBUG",
    "ERROR",
    "INFO",
    "TRACE",
    "WARN",
    "Field",
    "LanewiseAssertionError",
    "LanewiseCompilationError",
    "LanewiseIndexError",
    "LanewiseNameError",
    "LanewiseRuntimeError",
    "LanewiseRuntimeTypeError",
    "LanewiseSyntaxError",
    "LanewiseTypeError",
    "LanewiseWarning",
    "Layout",
    "MatrixField",
    "MatrixNdarray",
    "Ndarray",
    "OutOfBoundsWarning",
    "PerformanceWarning",
    "ScalarField",
    "ScalarNdarray",
    "VectorNdarray",
    "amdgpu",
    "arm64",
    "cpu",
    "cuda",
    "dx11",
    "dx12",
    "field",
    "gles",
    "gpu",
    "init",
    "kernel",
    "math",
    "metal",
    "ndarray",
    "opengl",
    "reset",
    "set_logging_level",
    "simt",
    "sync",
    "types",
    "vulkan",
    "x64",
    "x86_64",
]
__all__ += _lang.__all__

cfg: _config.Config | None
"""The options in force, and `arch`. It is `None` until Lanewise starts, and after a reset."""

_NOT_SUPPORTED = {
    "placement": "root FieldsBuilder SNode axes i j k l ij ik il jk jl kl ijk ijl ikl jkl ijkl",
    "structs": "StructField",
    "linear algebra": "svd polar_decompose sym_eig eig solve",
}

# Type checkers would take this to mean that every name exists.
if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "cfg":
            return _runtime.config
        for feature, names in _NOT_SUPPORTED.items():
            if name in names.split():
                raise AttributeError(f"lw.{name} is not supported yet ({feature})")
        return compat._modules.look_up(__name__, name)


compat._finders.extend(types)
compat._finders.extend(simt)
compat._finders.extend(_logging)
