"""Array arguments, indexed by a kernel's rules rather than NumPy's."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from lanewise._errors import LanewiseRuntimeTypeError
from lanewise._lang import dtypes
from lanewise._lang.annotations import NdarrayType
from lanewise._lang.host_matrix import HostMatrix, unwrap, wrap
from lanewise._storage.array import Array


class PlainArray:
    element_shape: tuple[int, ...]
    _data: Any

    def __init__(self, name: str, array: Any, annotation: NdarrayType) -> None:
        element_dim, self._clamps = annotation.element_dim or 0, annotation.boundary == "clamp"
        if isinstance(array, PlainArray):
            data, element_dim = array._data, len(array.element_shape)
            self._clamps |= array._clamps
        elif isinstance(array, Array):
            data, element_dim = array._view(), len(array._element_shape)
        elif isinstance(array, np.ndarray):
            data = array
        elif hasattr(array, "__dlpack__"):
            data = np.from_dlpack(array)
        else:
            raise LanewiseRuntimeTypeError(f"'{name}' takes an array, not {type(array).__name__}")
        rank = data.ndim - element_dim
        self._name, self._data = name, data
        self.dtype = dtypes.from_numpy(data.dtype)
        self.shape, self.element_shape = data.shape[:rank], data.shape[rank:]
        self.n, self.m = (*self.element_shape, 1, 1)[:2]
        self.size = self.shape[0] if rank == 1 else None
        if (
            rank < 0
            or annotation.dtype not in (None, self.dtype)
            or annotation.ndim not in (None, rank)
            or annotation.element_shape not in (None, self.element_shape)
        ):
            given = f"{self.dtype} of shape {data.shape}"
            raise ValueError(f"'{name}' takes an {annotation}, not an array of {given}")

    def _locate(self, index: Any) -> tuple[int, ...]:
        indices = () if index is None else _spliced(index)
        if len(indices) != len(self.shape):
            raise IndexError(f"'{self._name}' has {len(self.shape)} axes, not {len(indices)}")
        if self._clamps:
            indices = tuple(max(min(k, n - 1), 0) for k, n in zip(indices, self.shape))
        if not all(0 <= k < n for k, n in zip(indices, self.shape)):
            raise IndexError(
                f"index {indices} is out of bounds for '{self._name}', of shape {self.shape}"
            )
        return indices

    def __getitem__(self, index: Any) -> Any:
        return wrap(self._data[self._locate(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self._data[self._locate(index)] = np.asarray(unwrap(value)).astype(self._data.dtype)

    def fill(self, value: Any) -> None:
        self._data[...] = unwrap(value)

    def __repr__(self) -> str:
        return repr(self._data)


def _spliced(index: Any) -> tuple[int, ...]:
    if isinstance(index, (tuple, list, HostMatrix)):
        return tuple(k for item in index for k in _spliced(item))
    return (operator.index(index),)
