"""The stored form of ndarrays and tensors, which every later release must go on reading.

A pickle names one thing of ours, `lanewise.unpickle`, and passes it a dict of built-in values.
docs/interop.md describes the keys. To change their meaning, add a version and keep reading this.
"""

from __future__ import annotations

import math
import pickle
from collections.abc import Mapping
from typing import Any

import numpy as np

from lanewise import _runtime
from lanewise._lang import dtypes
from lanewise._storage.array import Array, read_shape
from lanewise._storage.fields import Field, MatrixField, ScalarField, read_offset
from lanewise._storage.ndarrays import NDARRAY_CLASSES
from lanewise._storage.tensors import Tensor, wrap

VERSION = 1

_DERIVATIVES = ("grad", "dual")


def reduce(array: Array, protocol: int) -> tuple[Any, ...]:
    """Return what `__reduce_ex__` does. Python stores the attributes that the user has set."""
    storage = array._unwrap() if isinstance(array, Tensor) else array
    kind = "field tensor" if isinstance(storage, Field) else "ndarray tensor"
    state = {
        "version": VERSION,
        "kind": kind if isinstance(array, Tensor) else "ndarray",
        "dtype": array.dtype.name,
        "shape": array.shape,
        "element_shape": array._element_shape,
        "order": array._order,
        "offset": tuple(array._origin),
        "data": _bytes_of(array, protocol),
    }
    for name in _DERIVATIVES:
        derivative = getattr(array, name)
        state[name] = None if derivative is None else _bytes_of(derivative, protocol)
    attributes = {k: v for k, v in vars(array).items() if k not in Array._OWN_ATTRIBUTES}
    return unpickle, (state,), attributes or None


def unpickle(state: Mapping[str, Any]) -> Any:
    """Return the ndarray or tensor that a pickle holds. Pickles call this; programs need not.

    Raises:
        ValueError: If the state is damaged, or comes from a later release.
    """
    version = state.get("version")
    if version != VERSION:
        raise ValueError(
            f"the pickled array has format version {version!r}, but this release of Lanewise "
            f"reads only version {VERSION}; upgrade it"
        )
    _runtime.ensure_started()
    try:
        storage = _restore(state, state["data"])
        for name in _DERIVATIVES:
            if state[name] is not None:
                setattr(storage, name, _restore(state, state[name]))
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"the pickled array is damaged: {error!r}") from None
    return storage if state["kind"] == "ndarray" else wrap(storage)


unpickle.__module__ = "lanewise"


def _bytes_of(array: Array, protocol: int) -> bytes | pickle.PickleBuffer:
    """From protocol 5, memory that is in C order is not copied, and may travel out of band."""
    scalars = np.ascontiguousarray(array._read(as_bits=True)).reshape(-1)
    return pickle.PickleBuffer(scalars.view(np.uint8)) if protocol >= 5 else scalars.tobytes()


def _restore(state: Mapping[str, Any], data: bytes) -> Array:
    dtype = {known.name: known for known in dtypes.BY_CODE}[state["dtype"]]
    shape, element_shape = read_shape(state["shape"]), read_shape(state["element_shape"])
    order, extents = tuple(state["order"]), shape + element_shape
    if len(element_shape) > 2 or 0 in element_shape or sorted(order) != list(range(len(extents))):
        raise ValueError(f"order {order} and element shape {element_shape} do not suit {shape}")
    bits = dtype._stored_as
    if (size := memoryview(data).nbytes) != math.prod(extents) * bits.itemsize:
        raise ValueError(f"{size} bytes are not {dtype} of shape {extents}")

    array: Array
    if {"ndarray": False, "ndarray tensor": False, "field tensor": True}[state["kind"]]:
        kind = MatrixField if element_shape else ScalarField
        array = kind(dtype, element_shape, shape, order, read_offset(state["offset"], shape))
    else:
        array = NDARRAY_CLASSES[len(element_shape)](dtype, element_shape, shape, order)
    array._write(np.frombuffer(data, bits).reshape(extents), as_bits=True)
    return array
