"""Ndarrays over other libraries' memory."""

from __future__ import annotations

from typing import Any

from lanewise import _runtime
from lanewise._lang import dtypes
from lanewise._lang.dtypes import DType
from lanewise._lang.matrix import MatrixType
from lanewise._storage.ndarrays import NDARRAY_CLASSES


def from_dlpack(source: Any, dtype: Any = None) -> Any:
    """Return an ndarray over the memory of another library's array. It never copies.

    The ndarray and its views keep the memory alive. It is read-only if the source is.

    Args:
        source: A DLPack capsule, or an object with ``__dlpack__`` or the buffer protocol.
        dtype: Another view of the same bits. An integer type may differ in sign, and bool may be
            read as `i8` or `u8`. A vector or matrix type takes the source's last axes.

    Raises:
        TypeError: If the source is no array, or its dtype is unsupported or unlike `dtype`.
        ValueError: If the last axes do not suit `dtype`, or the capsule was consumed before.
        BufferError: If the memory cannot be used in place, say because it is misaligned.

    Example:
        >>> import numpy as np
        >>> points = np.zeros((5, 3), np.float32)
        >>> x = lw.from_dlpack(points, lw.math.vec3)
        >>> x[4].z = 2
        >>> x.shape, points[4].tolist()
        ((5,), [0.0, 0.0, 2.0])
    """
    _runtime.ensure_started()
    scalar: DType | None = None
    element_shape: tuple[int, ...] = ()
    if isinstance(dtype, MatrixType):
        scalar, element_shape = dtype.dtype, dtype.shape
    elif dtype is not None:
        scalar = dtypes.resolve_scalar(dtype)
    kind = NDARRAY_CLASSES[len(element_shape)]
    imported = kind.__new__(kind)
    imported._share(source, scalar, element_shape)
    return imported
