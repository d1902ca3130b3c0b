"""Stretches of a 1-D ndarray."""

from __future__ import annotations

import operator
from typing import Any

from lanewise import _core
from lanewise._lang.annotations import NdarrayType
from lanewise._storage.ndarrays import Ndarray


class BufferView(Ndarray):
    """`size` elements of a 1-D ndarray, from `offset` on. `arr[a:b]` makes one too.

    It is an ndarray that shares the memory, with indices that start at 0 and bounds of its own. As
    an annotation, `BufferView` or `BufferView[dtype]` takes any 1-D array.

    Raises:
        TypeError: If `arr` is not a 1-D ndarray.
        ValueError: If the elements do not all lie in it.

    Example:
        >>> x = lw.ndarray(lw.i32, 5)
        >>> x[1:4].subview(1, 2).fill(7)
        >>> x.to_numpy().tolist()
        [0, 0, 7, 7, 0]
    """

    _annotation = NdarrayType(ndim=1)

    def __init__(self, arr: Ndarray, offset: int, size: int) -> None:
        if not isinstance(arr, Ndarray) or len(arr.shape) != 1:
            raise TypeError(f"a BufferView is part of a 1-D ndarray, not of {arr!r}")
        offset, size = operator.index(offset), operator.index(size)
        if not 0 <= offset <= offset + size <= arr.shape[0]:
            raise ValueError(f"{size} elements from {offset} on do not lie in <{arr._title}>")
        element, strides = arr.element_shape, tuple(arr._strides)
        _core.Array.__init__(self, arr.dtype._code, element, False)
        self._place(arr, offset * strides[0], [size, *element], strides, [0], [])
        self._learn(arr.dtype, element, (size,), range(len(strides)))
        arr._note_sharing()
        self._is_shared, self._part_of = True, (arr, offset)
        if isinstance(arr._grad, Ndarray):
            self.grad = BufferView(arr._grad, offset, size)
        if isinstance(arr._dual, Ndarray):
            self.dual = BufferView(arr._dual, offset, size)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._shape[0]

    def subview(self, offset: int, size: int) -> BufferView:
        """Return a view of part of this one."""
        return BufferView(self, offset, size)

    def __class_getitem__(cls, dtype: Any) -> NdarrayType:
        return NdarrayType(dtype, ndim=1)

    @property
    def _title(self) -> str:
        return self._describe("view")


def slice_of(arr: Ndarray, bounds: slice) -> BufferView:
    if len(arr.shape) != 1:
        raise TypeError(
            f"only a 1-D ndarray can be sliced, not <{arr._title}>; slice to_numpy() instead"
        )
    start, stop, step = bounds.indices(arr.shape[0])
    if step != 1:
        raise ValueError(f"a slice of an ndarray has a step of 1, not {step}")
    return BufferView(arr, start, max(stop - start, 0))
