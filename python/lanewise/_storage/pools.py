"""Works out where the fields below sparse nodes lie. `src/ir/sparsity.h` has the scheme.

A pointer node's cells lie in a pool of their own. Its addresses are reserved for as many cells as
there could be, so it grows without moving, and costs only the memory that is touched.
"""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from lanewise import _core
from lanewise._lang import dtypes

if TYPE_CHECKING:
    from lanewise._storage.cells import Grid

# A kernel may activate cells again before those that it deactivated are free.
_SPARE_HOST_BYTES = 2**26
_SPARE_GPU_BYTES = 2**20
_MAX_SLOTS = 2**31 - 2
_LEDGER_COLUMNS = 2  # And one for each level.
_HIGHEST_SLOT = 16  # Where a ledger counts it, in bytes.


class Kind(enum.IntEnum):
    DENSE = 0
    BITMASKED = 1
    POINTER = 2
    DYNAMIC = 3


class Role(enum.IntEnum):
    FIELD = 0
    ENTRIES = 1
    LEDGER = 2
    ACTIVITY = 3
    ERASER = 4
    DOMAIN = 5
    FROZEN = 6


class Part(_core.Array):
    """An array that a tree keeps for its own use."""

    _element_shape = ()

    def __init__(self, role: Role, dtype: dtypes.DType, needs: Sequence[Part]) -> None:
        super().__init__(dtype._code, (), True)
        self.dtype, self._role, self._needs = dtype, role, tuple(needs)

    def _companions(self) -> Sequence[Any]:
        """Return the arrays that a kernel needs in order to use this one."""
        return self._needs


class Pool(NamedTuple):
    memory: _core.Array
    ledger: _core.Array
    slots: int
    slot_size: int

    @staticmethod
    def reserve(path: Sequence[Grid], *, is_on_host: bool) -> Pool:
        """Return the pool of the pointer node that `path` ends with."""
        size, row = path[-1].cell_size, 8 * (_LEDGER_COLUMNS + len(path))
        cells = math.prod(grid.cell_count for grid in path)
        spare = (_SPARE_HOST_BYTES if is_on_host else _SPARE_GPU_BYTES) // (size + row)
        slots = min(1 + cells + max(cells, spare), _MAX_SLOTS, 2**62 // (size + row))
        memory = _core.Array(reserve=slots * size)
        slots = memory._extents[0] // size if size else slots
        ledger = _core.Array(reserve=slots * row)
        slots = ledger._extents[0] // row
        if slots < 2:
            raise MemoryError(f"cannot allocate even one sparse cell of {size} bytes")
        if is_on_host and size:
            memory = _core.Array(pool=memory, slot_bytes=size, ledger=ledger, counter=_HIGHEST_SLOT)
        return Pool(memory, ledger, slots, size)


def pool_start(path: Sequence[Grid]) -> int:
    """Return how many grids lead up to the last pointer, which they include."""
    return max((k + 1 for k, grid in enumerate(path) if grid.kind is Kind.POINTER), default=0)


def axes_of(path: Sequence[Grid]) -> list[int]:
    return sorted({axis for grid in path for axis in grid.extents})


def _levels(path: Sequence[Grid]) -> list[tuple[int, int, list[int]]]:
    axes = axes_of(path)
    return [(grid.kind, grid.node, [grid.extents.get(a, 1) for a in axes]) for grid in path]


def place(array: Any, path: Sequence[Grid], home: Pool, offset: int, within: list[int]) -> None:
    """Place a field or part in its pool. `within` has the byte strides of an element."""
    if isinstance(array, Part):
        shape = tuple(math.prod(g.extents.get(axis, 1) for g in path) for axis in axes_of(path))
        role, origin = array._role, (0,) * len(shape)
    else:
        role, shape, origin = Role.FIELD, array.shape, array.snode._origin
    if role is Role.LEDGER:
        columns = _LEDGER_COLUMNS + len(path)
        sparsity = (role, _levels(path), [home.slots, columns], [columns, 1])
        array._place(home.ledger, 0, shape, [0] * len(shape), origin, [], sparsity)
        return
    grids = path[pool_start(path) :]
    itemsize = array.dtype._stored_as.itemsize
    extents = [home.slots, *(grid.cell_count for grid in grids)]
    strides = [size // itemsize for size in (home.slot_size, *(grid.cell_size for grid in grids))]
    array._place(
        home.memory,
        offset,
        [*shape, *array._element_shape],
        [0] * len(shape) + within,
        origin,
        [],
        (role, _levels(path), extents, strides),
    )


def stand_in(part: Part, path: Sequence[Grid], shape: Sequence[int], origin: Sequence[int]) -> None:
    """Place a part that stands for the cells at the end of a path, and holds nothing."""
    sparsity = (part._role, _levels(path), [0], [1])
    nothing = _core.Array(dtypes.u8._code, (), [1], [0], [0], True)
    part._place(nothing, 0, shape, [0] * len(shape), origin or [0] * len(shape), [], sparsity)
