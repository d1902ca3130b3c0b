"""Works out where each field of a tree lies.

A cell is laid out like a C struct of its parts, and a grid like a C array of cells. So each grid on
the way to a field adds a digit to some of its indices, with a stride. Where the digits of an index
follow on from each other, one stride serves; where they do not, the field lies in blocks. Below a
sparse grid, `pools` takes over.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lanewise._lang import dtypes
from lanewise._storage import pools
from lanewise._storage.array import Array
from lanewise._storage.pools import Kind


class Member(NamedTuple):
    field: weakref.ref[Any]
    size: int
    alignment: int

    @staticmethod
    def of(field: Any) -> Member:
        itemsize = field.dtype._stored_as.itemsize
        return Member(weakref.ref(field), itemsize * math.prod(field._element_shape), itemsize)


class Grid(NamedTuple):
    extents: dict[int, int]  # By axis, outermost first.
    parts: list[Grid | Member]
    kind: Kind = Kind.DENSE
    node: int = 0  # Numbers a sparse grid, and the dense one beside it that holds its entries.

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
    def cell_size(self) -> int:
        return self.offsets[-1]

    @property
    def cell_count(self) -> int:
        return math.prod(self.extents.values())

    @property
    def strides(self) -> dict[int, int]:
        return dict(zip(self.extents, _row_major(list(self.extents.values()), self.cell_size)))

    @property
    def size(self) -> int:
        """What it takes in the cell that holds it."""
        return 0 if self.kind is Kind.POINTER else self.cell_size * self.cell_count


class _Digit(NamedTuple):
    axis: int
    extent: int
    stride: int


def allocate(parts: list[Grid | Member]) -> list[Any]:
    """Give each part memory of its own. Return the fields, and the arrays that they lie in."""
    sizes = [part.size for part in parts]
    if max(sizes, default=0) >= 2**63:
        raise MemoryError("cannot allocate an array of 2**63 bytes or more")
    # Nothing is placed until there is memory for everything.
    memories = [Array(dtypes.u8, (), (size,), [0], (0,)) for size in sizes]
    reserved: dict[int, pools.Pool] = {}
    plan = []
    for part, memory in zip(parts, memories):
        for field, offset, path in members(part):
            home = pools.Pool(memory, memory, 1, 0)
            if to_pool := path[: pools.pool_start(path)]:
                if (node := to_pool[-1].node) not in reserved:
                    reserved[node] = pools.Pool.reserve(to_pool, is_on_host=memory._is_on_host)
                home = reserved[node]
            plan.append((field, offset, path, home))
    for field, offset, path, home in plan:
        if any(grid.node for grid in path):
            within = _row_major(list(field._element_shape), field.dtype._stored_as.itemsize)
            pools.place(field, path, home, offset, within)
        else:
            _place(field, home.memory, offset, _digits(path))
    return [*memories, *(field for field, *_ in plan)]


def members(
    part: Grid | Member, offset: int = 0, path: tuple[Grid, ...] = ()
) -> Iterator[tuple[Any, int, tuple[Grid, ...]]]:
    """Yield each field that is still in use, its offset in its pool, and the grids above it."""
    if isinstance(part, Member):
        if (field := part.field()) is not None:
            yield field, offset, path
        return
    base = 0 if part.kind is Kind.POINTER else offset
    for inner, start in zip(part.parts, part.offsets):
        yield from members(inner, base + start, (*path, part))


def _digits(path: Sequence[Grid]) -> list[_Digit]:
    return [
        _Digit(axis, g.extents[axis], stride) for g in path for axis, stride in g.strides.items()
    ]


def _place(field: Any, memory: Any, offset: int, digits: list[_Digit]) -> None:
    itemsize = field.dtype._stored_as.itemsize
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
