"""The helpers of `_kernels` that copy a field or ndarray into a NumPy array or a torch tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

__all__ = [
    "matrix_to_ext_arr",
    "ndarray_matrix_to_ext_arr",
    "ndarray_to_ext_arr",
    "tensor_to_ext_arr",
]


def tensor_to_ext_arr(source: Any, out: Any) -> None:
    _store(source.to_numpy(), out)


ndarray_to_ext_arr = tensor_to_ext_arr


def matrix_to_ext_arr(source: Any, out: Any, as_vector: bool) -> None:
    _store(_elements(source, as_vector), out)


def ndarray_matrix_to_ext_arr(source: Any, out: Any, layout_is_aos: bool, as_vector: bool) -> None:
    values = _elements(source, as_vector)
    if not layout_is_aos:
        rank = len(source.shape)
        values = values.transpose(*range(rank, values.ndim), *range(rank))
    _store(values, out)


def _elements(source: Any, as_vector: bool) -> Any:
    element = (source.n,) if as_vector else (source.n, source.m)
    return source.to_numpy().reshape(*source.shape, *element)


def _store(values: Any, out: Any) -> None:
    if tuple(out.shape) != values.shape:
        raise ValueError(f"the target needs the shape {values.shape}, not {tuple(out.shape)}")
    if isinstance(out, np.ndarray):
        np.copyto(out, values, casting="unsafe")
    else:
        out.copy_(out.new_tensor(values))
