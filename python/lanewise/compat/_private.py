"""What programs take from `lang.impl`, `lang.util` and `_lib.core`."""

from __future__ import annotations

import importlib.util
from typing import Any

import numpy as np

from lanewise import _archs, _core, _runtime
from lanewise._archs import Arch
from lanewise._config import Config
from lanewise._lang import dtypes
from lanewise._lang.dtypes import DType
from lanewise._lang.matrix import MatrixType

__all__ = [
    "GGUI_AVAILABLE",
    "Arch",
    "DataType",
    "Expr",
    "MatrixType",
    "VectorType",
    "cook_dtype",
    "current_cfg",
    "default_cfg",
    "get_max_shared_memory_bytes",
    "has_pytorch",
    "to_numpy_type",
    "to_pytorch_type",
    "to_quadrants_type",
    "to_taichi_type",
    "with_amdgpu",
    "with_cuda",
    "with_metal",
    "with_opengl",
    "with_vulkan",
]

GGUI_AVAILABLE = True
DataType = DType
VectorType = MatrixType
Expr = _core.RuntimeValue
cook_dtype = dtypes.resolve_scalar

# What every CUDA device gives a block without being asked for more.
_GUARANTEED_SHARED_BYTES = 48 * 1024


def current_cfg() -> Config:
    """Return `lw.cfg`, starting Lanewise if need be."""
    return _runtime.ensure_started()


def default_cfg() -> Config:
    """Return the options that hold where none is given."""
    return Config(_archs.cpu)


def get_max_shared_memory_bytes(*, is_lowerbound_ok: bool) -> int:
    """Return how much memory a block of GPU threads can share: none on the CPU."""
    if current_cfg().arch is _archs.cpu:
        return 0
    if not is_lowerbound_ok:
        raise NotImplementedError("only a lower bound on the size of shared memory is known")
    return _GUARANTEED_SHARED_BYTES


def to_numpy_type(dtype: Any) -> type:
    """Return the NumPy scalar class with the bits of one of our scalar types."""
    return dtypes.resolve_scalar(dtype).numpy.type


def to_pytorch_type(dtype: Any) -> Any:
    """Return the PyTorch dtype with the bits of one of our scalar types."""
    from lanewise._storage import torch_support

    return torch_support.dtype_of(dtypes.resolve_scalar(dtype))


def to_taichi_type(dtype: Any) -> DType:
    """Return our scalar type with the bits of a NumPy or PyTorch dtype."""
    if isinstance(dtype, DType):
        return dtype
    is_torch = type(dtype).__module__ == "torch"
    name = str(dtype).removeprefix("torch.") if is_torch else np.dtype(dtype).name
    scalar = getattr(dtypes, "u1" if name == "bool" else name, None)
    if not isinstance(scalar, DType):
        raise TypeError(f"no scalar type corresponds to {dtype!r}")
    return scalar


to_quadrants_type = to_taichi_type


def has_pytorch() -> bool:
    return importlib.util.find_spec("torch") is not None


def with_amdgpu() -> bool:
    return _archs.is_usable(_archs.amdgpu)


def with_cuda() -> bool:
    return _archs.is_usable(_archs.cuda)


def with_metal() -> bool:
    return _archs.is_usable(_archs.metal)


def with_opengl() -> bool:
    return _archs.is_usable(_archs.opengl)


def with_vulkan() -> bool:
    return _archs.is_usable(_archs.vulkan)
