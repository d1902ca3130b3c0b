"""What is different about arrays that NumPy cannot view, such as those in a GPU's memory."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from lanewise._lang import dtypes

if TYPE_CHECKING:
    from lanewise._storage.exporter import Exporter

_LEGACY_STREAM = 1


class Mirror(np.ndarray[Any, np.dtype[Any]]):
    """A copy of a vector or matrix element, or part of one, whose assignments write through."""

    # The array, the element's byte offset in it, and the whole copy. Arithmetic gives none.
    _home: tuple[Exporter, int, np.ndarray[Any, np.dtype[Any]]] | None = None

    @classmethod
    def of(cls, array: Exporter, offset: int) -> Mirror:
        whole = np.empty(array._element_shape, array._dtype.numpy)
        array._download(whole, offset)
        mirror = whole.view(cls)
        mirror._home = (array, offset, whole)
        return mirror

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        if isinstance(part, Mirror) and np.may_share_memory(part, self):
            part._home = self._home
        return part

    def __setitem__(self, index: Any, value: Any) -> None:
        if self._home is None:
            return super().__setitem__(index, value)
        array, offset, whole = self._home
        value = np.array(value) if isinstance(value, np.ndarray) else value
        array._download(whole, offset)  # A kernel may have changed the other components.
        super().__setitem__(index, value)
        array._upload(whole, offset)

    def copy(self, order: Any = "C") -> Any:
        return np.array(self, order=order)


def download(array: Exporter, as_bits: bool = False) -> np.ndarray[Any, np.dtype[Any]]:
    """Return a copy in C order. With `as_bits`, bf16 shows as uint16."""
    result = np.empty(array._extents, _numpy_dtype(array, as_bits))
    array._download(result)
    return result


def upload(array: Exporter, values: Any, as_bits: bool) -> None:
    """Assign values, converting them on the host and broadcasting them on the GPU."""
    converted = np.require(values, _numpy_dtype(array, as_bits), ["ALIGNED"])
    array._upload(np.broadcast_to(converted, array._extents))


def _numpy_dtype(array: Exporter, as_bits: bool) -> Any:
    return array._dtype._stored_as if as_bits else array._dtype.numpy


def torch_stream(tensor: Any) -> int:
    """Return the handle of PyTorch's current stream on a tensor's GPU."""
    return int(sys.modules["torch"].cuda.current_stream(tensor.device).cuda_stream)


def cuda_interface(array: Exporter) -> dict[str, Any]:
    """Return the value of `__cuda_array_interface__`, or raise `AttributeError` if it has none."""
    if array._is_on_host or array._is_blocked or array._dtype is dtypes.bf16:
        raise AttributeError(
            f"<{array._title}> has no __cuda_array_interface__, which cannot describe host "
            "memory, bf16 or placement that is sparse or in blocks"
        )
    array._lend(-1)
    # A consumer holds only the Python object, which must then hold the memory through a reset.
    if "_lent_memory" not in vars(array):
        vars(array)["_lent_memory"] = array._capsule(True, False, -1)
    shape = tuple(array._extents)
    dtype = np.dtype(array._dtype.numpy)
    strides = tuple(array._strides)
    return {
        "version": 3,
        "shape": shape,
        "typestr": dtype.str,
        "data": (0 if 0 in shape else array._address, array._is_read_only),
        "strides": None if _is_c_order(shape, strides, dtype.itemsize) else strides,
        "stream": _LEGACY_STREAM,
    }


def _is_c_order(shape: tuple[int, ...], strides: tuple[int, ...], step: int) -> bool:
    for extent, stride in zip(reversed(shape), reversed(strides)):
        if extent > 1 and stride != step:
            return 0 in shape
        step *= extent
    return True
