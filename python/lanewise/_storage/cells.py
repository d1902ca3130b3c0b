"""Works out where each field of a tree lies.

A cell is laid out like a C struct of its parts, and a grid like a C array of cells. So each grid on
the way to a field adds a digit to some of its indices, with a stride. Where the digits of an index
follow on from each other, one stride serves; where they do not, the field lies in blocks.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lanewise._lang import dtypes
from lanewise._storage.array import Array


class Member(NamedTuple):
    field: weakref.ref[Any]
    size: int
    alignment: int

    @staticmethod
    def of(field: Any) -> Member:
        itemsize = _bits_dtype(field).itemsize
        return Member(weakref.ref(field), itemsize * math.prod(field._element_shape), itemsize)


class Grid(NamedTuple):
    extents: dict[int, int]  # By axis, outermost first.
    parts: list[Grid | Member]

    @property
    def alignment(self) -> int:
        return max((part.alignment for part in self.parts), default=1)

    @property
    def offsets(self) -> list[int]:
        """Where each part starts in a cell, and then where the next cell does."""
        offsets, end = [], 0
        for part in self.parts:
            offsets.append(_round_up(end, part.alignment))
            end = offsets[-1] + part.size
        return [*offsets, _round_up(end, self.alignment)]

    @property
    def size(self) -> int:
        return self.offsets[-1] * math.prod(self.extents.values())


class _Digit(NamedTuple):
    axis: int
    extent: int
    stride: int


def allocate(parts: list[Grid | Member]) -> list[Array]:
    """Give each part memory of its own. Return the fields, and the arrays that they lie in."""
    sizes = [part.size for part in parts]
    if max(sizes, default=0) >= 2**63:
        raise MemoryError("cannot allocate an array of 2**63 bytes or more")
    # Nothing is placed until there is memory for everything.
    memories = [Array(dtypes.u8, (), (size,), [0], (0,)) for size in sizes]
    arrays = list(memories)
    for part, memory in zip(parts, memories):
        for member, offset, digits in _members(part, 0, []):
            if (field := member.field()) is not None:
                _place(field, memory, offset, digits)
                arrays.append(field)
    return arrays


def _members(
    part: Grid | Member, offset: int, outer: list[_Digit]
) -> Iterator[tuple[Member, int, list[_Digit]]]:
    if isinstance(part, Member):
        yield part, offset, outer
        return
    *starts, cell_size = part.offsets
    strides = _row_major(list(part.extents.values()), cell_size)
    digits = outer + list(map(_Digit, part.extents, part.extents.values(), strides))
    for inner, start in zip(part.parts, starts):
        yield from _members(inner, offset + start, digits)


def _place(field: Any, memory: Array, offset: int, digits: list[_Digit]) -> None:
    itemsize = _bits_dtype(field).itemsize
    strides, blocks = [], []
    for position, axis in enumerate(sorted({digit.axis for digit in digits})):
        every = [digit for digit in digits if digit.axis == axis]
        own = [digit for digit in every if digit.extent > 1] or every[-1:]
        strides.append(own[-1].stride)
        length = 1
        for inner, outer in zip(reversed(own), reversed(own[:-1])):
            length *= inner.extent
            if gap := outer.stride - inner.extent * inner.stride:
                blocks.append((position, length, gap // itemsize))
    element = list(field._element_shape)
    within = _row_major(element, itemsize)
    origin = field.snode._origin
    field._place(memory, offset, [*field.shape, *element], strides + within, origin, blocks)


def _row_major(extents: list[int], size: int) -> list[int]:
    return [size * math.prod(extents[axis + 1 :]) for axis in range(len(extents))]


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _bits_dtype(field: Any) -> np.dtype[Any]:
    return np.dtype(np.uint16) if field.dtype is dtypes.bf16 else field.dtype.numpy
