"""How an array hands its memory to other libraries, and when it must copy instead."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from lanewise import _core
from lanewise._lang.dtypes import DType
from lanewise._storage import device as gpu

NumpyArray = np.ndarray[Any, np.dtype[Any]]
Axes = Sequence[int] | None

_HOST = (1, 0)  # As DLPack numbers devices.


class Exporter(_core.Array):
    """Views and copies. A view owns its memory, so it outlives the array and `lw.reset()`."""

    _dtype: DType
    _element_shape: tuple[int, ...]
    _is_shared = False
    """Whether its memory has had another name, through which writes would go unseen."""

    @property
    def _title(self) -> str:
        """What it is, without its values."""
        raise NotImplementedError

    def to_numpy(
        self, dtype: Any = None, *, copy: bool | None = True, axes: Axes = None
    ) -> NumpyArray:
        """Return the data as a NumPy array, whose last axes are the element's.

        Args:
            dtype: A type to convert to: one of ours, or anything that `np.dtype` takes.
            copy: True for a copy in C order, False for a view, None for a view if possible.
            axes: A permutation of the result's axes, as for `np.transpose`.

        Raises:
            ValueError: If `copy` is False, and the data is on a GPU or `dtype` needs a conversion.

        Example:
            >>> x = lw.ndarray(lw.i32, (2, 3))
            >>> x.to_numpy(copy=False, axes=(1, 0))[2, 0] = 7
            >>> x[0, 2]
            7
        """
        return self._to_numpy(dtype, copy, None, axes)

    def to_torch(self, device: Any = None, *, copy: bool | None = True, axes: Axes = None) -> Any:
        """Return the data as a PyTorch tensor, whose last axes are the element's.

        Args:
            device: Where the result lives. By default a copy goes to PyTorch's default device.
            copy: True for a contiguous copy, False for a view, None for a view if possible.
            axes: A permutation of the result's axes, as for `torch.permute`.

        Raises:
            ValueError: If `copy` is False, and the data is on another device, is read-only or has
                negative strides.
        """
        return self._to_torch(device, copy, None, axes)

    def to_dlpack(self, versioned: bool = False) -> Any:
        """Return a DLPack capsule that shares the memory.

        Args:
            versioned: Whether it is of DLPack 1, which can mark memory read-only.

        Raises:
            BufferError: If the capsule cannot describe the memory.
        """
        return self.__dlpack__(max_version=(1, 0) if versioned else None, copy=False)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Return a DLPack capsule, as the Python array API standard describes."""
        moves = dl_device is not None and tuple(dl_device) != self.__dlpack_device__()
        if dl_device is not None and moves and tuple(dl_device) != _HOST:
            raise BufferError(
                f"cannot export <{self._title}> to the DLPack device {tuple(dl_device)}"
            )
        versioned = max_version is not None and max_version[0] >= 1
        obstacle = "it is on a GPU" if moves else self._obstacle(can_mark_read_only=versioned)
        if not copy and obstacle is None:
            self._note_sharing()
            return self._capsule(versioned, False, stream)
        if copy is not None and not copy:
            raise BufferError(f"cannot export <{self._title}> without a copy: {obstacle}")
        return self._compact(moves)._capsule(versioned, True, stream)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        interface = gpu.cuda_interface(self)
        self._note_sharing()
        return interface

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NumpyArray:
        return self._to_numpy(dtype, copy, None, None)

    def _to_numpy(
        self, dtype: Any, copy: bool | None, keep_dims: bool | None, axes: Axes
    ) -> NumpyArray:
        is_on_host = self._is_on_host
        if not is_on_host and copy is not None and not copy:
            raise ValueError(
                f"copy=False is impossible for <{self._title}>: it needs a transfer from the GPU"
            )
        view: NumpyArray = self._read() if copy is None or copy else self._view()
        is_fresh = not is_on_host or (self._is_blocked and not self._is_sparse)
        if copy and not is_fresh and axes is None and _is_slow_to_copy(view):
            view, is_fresh = gpu.download(self), True
        if keep_dims is not None:
            view = self._with_columns(view, keep_dims)
        if axes is not None:
            view = view.transpose(_read_axes(axes, view.ndim))
        if dtype is not None:
            dtype = dtype.numpy if isinstance(dtype, DType) else np.dtype(dtype)
        if not copy and (dtype is None or dtype == view.dtype):
            if is_on_host:
                self._note_sharing()
            return view
        if copy is not None and not copy:
            raise ValueError(f"copy=False is impossible: {view.dtype} needs conversion to {dtype}")
        if is_fresh:
            return np.asarray(view, dtype=dtype, order="C")
        return np.array(view, dtype=dtype, order="C")

    def _to_torch(self, device: Any, copy: bool | None, keep_dims: bool | None, axes: Axes) -> Any:
        key = keep_dims if axes is None else (keep_dims, *axes)
        if not copy and device is None and (cached := self._view_cache.get(key)) is not None:
            view, address = cached
            # `share_memory_` on any alias moves them all away.
            if view.data_ptr() == address:
                if view.is_cuda:
                    self._lend(gpu.torch_stream(view))
                return view.detach()

        from lanewise._storage import torch_support

        obstacle = self._obstacle(can_mark_read_only=False)
        if not self._is_on_host and torch_support.lands_on_host(device, copy):
            if copy is not None and not copy:
                raise ValueError(
                    f"copy=False is impossible for <{self._title}>: "
                    "it needs a transfer from the GPU"
                )
            source, obstacle = self._compact(True), "it is a copy"
        else:
            source = self._compact(False) if self._is_reversed or self._is_blocked else self
        view = torch_support.view_of(source._capsule(versioned=False))
        if view.is_cuda:
            source._lend(gpu.torch_stream(view))
        if keep_dims is not None:
            view = self._with_columns(view, keep_dims)
        if axes is not None:
            view = view.permute(_read_axes(axes, view.ndim))
        if device is not None and not torch_support.is_on(view, device):
            obstacle = f"it needs a transfer from device {view.device} to {device}"
        if not copy and obstacle is None:
            self._note_sharing()
            self._view_cache[key] = view, view.data_ptr()
            return view.detach()
        if copy is not None and not copy:
            raise ValueError(f"copy=False is impossible for <{self._title}>: {obstacle}")
        result = torch_support.copy_of(view, view.device if device is None and not copy else device)
        if view.is_cuda:
            source._follow(gpu.torch_stream(view))
        return result

    def _obstacle(self, *, can_mark_read_only: bool) -> str | None:
        """Return why a DLPack consumer cannot be given the memory itself."""
        if self._is_reversed:
            return "it has negative strides"
        if self._is_blocked:
            kind = "sparse" if self._is_sparse else "placed in blocks"
            return f"it is {kind}, which no strides describe"
        if self._is_read_only and not can_mark_read_only:
            return "it is read-only, and the receiver would not know"
        return None

    def _with_columns(self, view: Any, keep_dims: bool) -> Any:
        """Give a vector or a single column two axes, or one."""
        if keep_dims not in (False, True):
            raise TypeError(f"keep_dims is True or False; did you mean dtype={keep_dims!r}?")
        if keep_dims and len(self._element_shape) == 1:
            return view[..., None]
        return view[..., 0] if not keep_dims and self._element_shape[1:] == (1,) else view

    def _unwrap(self) -> Any:
        """Return the field or ndarray whose memory this is."""
        return self

    def _note_sharing(self) -> None:
        storage = self._unwrap()
        if not storage._is_shared and (tape := _core.receiver()) is not None:
            tape.sharing(storage)
        storage._is_shared = True

    def _note_assignment(self) -> None:
        """Call this before Python replaces every element."""
        if (tape := _core.receiver()) is not None:
            tape.assigning(self)

    def _compact(self, to_host: bool) -> _core.Array:
        """Return a copy in C order, with scalar elements, on the host or else on this device."""
        return _core.Array(self, to_host)

    def _read(self, as_bits: bool = False) -> Any:
        """Return the data to read at once: a NumPy view if there can be one, or else a copy."""
        has_view = self._is_on_host and not self._is_blocked
        return self._view(as_bits) if has_view else gpu.download(self, as_bits)

    def _write(self, values: Any, as_bits: bool = False) -> None:
        """Assign NumPy values, which may need broadcasting and conversion."""
        self._note_assignment()
        if self._is_on_host and not self._is_blocked:
            np.copyto(self._view(as_bits), values, casting="unsafe")
        else:
            gpu.upload(self, values, as_bits)


def _is_slow_to_copy(view: NumpyArray) -> bool:
    """Whether it is large and steps over other members, for which NumPy is slow."""
    return view.size >= 4096 and not view.flags.forc


def _read_axes(axes: Sequence[int], count: int) -> list[int]:
    order = [axis + count if axis < 0 else axis for axis in map(operator.index, axes)]
    if sorted(order) != list(range(count)):
        raise ValueError(f"axes must name each of the result's {count} axes once, not {axes!r}")
    return order
