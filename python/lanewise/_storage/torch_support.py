"""All that we ask of PyTorch in Python. Only calls that face PyTorch import this."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

from lanewise._lang.dtypes import DType

try:
    import torch
except ImportError as error:
    raise ImportError("exchanging tensors needs PyTorch: pip install torch") from error


def dtype_of(dtype: DType) -> Any:
    """Return the PyTorch dtype with the same bits."""
    return getattr(torch, dtype._numpy_name)


def view_of(capsule: object) -> Any:
    """Return a tensor over a capsule's memory, which stays usable in and out of inference mode."""
    with torch.inference_mode(False):
        return torch.from_dlpack(capsule)


def is_on(tensor: Any, device: Any) -> bool:
    """Return whether the tensor is on a device. One with no index means any of its type."""
    wanted = torch.device(device)
    return bool(wanted.type == tensor.device.type) and wanted.index in (
        None,
        tensor.device.index or 0,
    )


def lands_on_host(device: Any, copy: bool | None) -> bool:
    """Return whether `to_torch` with these arguments takes a GPU's data to the CPU."""
    if device is None and not copy:
        return False
    return bool((torch.empty(0).device if device is None else torch.device(device)).type == "cpu")


def copy_of(tensor: Any, device: Any) -> Any:
    """Return a contiguous copy on `device`, or on PyTorch's default device if that is None."""
    if device is not None and is_on(tensor, device):
        device = tensor.device
    return torch.empty(tensor.shape, dtype=tensor.dtype, device=device).copy_(tensor)


def values_of(tensor: Any, dtype: DType) -> Any:
    """Return the tensor's values in plain memory of this type, converting only if that differs."""
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"from_torch takes a torch.Tensor, not {type(tensor).__name__}")
    if tensor.is_complex():
        raise TypeError(f"cannot copy a tensor of {tensor.dtype} into an array of {dtype}")
    return tensor.detach().resolve_neg().to(dtype_of(dtype))


def gradient_of(tensor: Any) -> Any:
    """Return a tensor's `.grad`, which is first made of zeros if it is missing."""
    with warnings.catch_warnings(), torch.inference_mode(False):
        warnings.filterwarnings("ignore", "The .grad attribute")  # Of a tensor that is no leaf.
        if tensor.grad is None:
            tensor.grad = torch.zeros_like(tensor, requires_grad=False)
        return tensor.grad


def _increment_each(tensors: tuple[Any, ...]) -> None:
    for tensor in tensors:
        if not tensor.is_inference():
            torch.autograd.graph.increment_version(tensor)


def _fastest_increment() -> Callable[[tuple[Any, ...]], object]:
    """PyTorch's private function saves a Python frame at each launch, where it has this form."""
    try:
        torch._C._increment_version(())
    except (AttributeError, TypeError):
        return _increment_each
    return torch._C._increment_version


increment_versions = _fastest_increment()
