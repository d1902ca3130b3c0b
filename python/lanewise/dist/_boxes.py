"""The geometry of a split grid. A box is a (begin, end) pair for each axis."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

Box = tuple[tuple[int, int], ...]
Numbers = tuple[int, ...]


def split(shape: Numbers, ghost: Numbers, count: int, wanted: Sequence[int] | None) -> Numbers:
    """Return the ranks along each axis that cut the least area, favouring the outer axes."""
    if wanted and math.prod(wanted) != count:
        raise ValueError(f"ranks={tuple(wanted)} does not multiply to the job's {count} ranks")
    choices = [
        ranks
        for ranks in ([tuple(wanted)] if wanted else _factorings(count, len(shape)))
        if all(n // parts >= max(depth, 1) for n, parts, depth in zip(shape, ranks, ghost))
    ]
    if not choices:
        raise ValueError(
            f"a grid of shape {shape} is too small for {count} ranks with ghost={ghost}"
        )
    cells = math.prod(shape)
    return min(choices, key=lambda ranks: sum((r - 1) * cells // n for r, n in zip(ranks, shape)))


def _factorings(count: int, length: int) -> Iterator[Numbers]:
    if length == 1:
        yield (count,)
        return
    for first in range(count, 0, -1):
        if count % first == 0:
            yield from ((first, *rest) for rest in _factorings(count // first, length - 1))


def part(shape: Numbers, ranks: Numbers, place: Numbers) -> Box:
    """Return the cells of the rank at `place`. Along an axis, sizes differ by at most one."""
    return tuple((n * k // r, n * (k + 1) // r) for n, r, k in zip(shape, ranks, place))


def peel(box: Box, depths: Sequence[tuple[int, int]]) -> tuple[Box, tuple[Box, ...]]:
    """Split a box into its core, which may be empty, and the slabs of its rind.

    `depths` has that of the rind at each end of each axis.
    """
    core, rind = list(box), []
    for axis, ((begin, end), (below, above)) in enumerate(zip(box, depths)):
        low = min(begin + below, end)
        high = max(end - above, low)
        rind += [(*core[:axis], span, *core[axis + 1 :]) for span in ((begin, low), (high, end))]
        core[axis] = (low, high)
    return tuple(core), tuple(slab for slab in rind if all(b < e for b, e in slab))


def edge(box: Box, depth: Numbers, direction: Numbers) -> Box:
    """Return the cells of a box that its neighbour in this direction has as ghosts."""
    return tuple(
        {-1: (begin, begin + width), 0: (begin, end), 1: (end - width, end)}[step]
        for (begin, end), width, step in zip(box, depth, direction)
    )


def ghosts(box: Box, depth: Numbers, direction: Numbers) -> Box:
    """Return the cells just outside a box in this direction."""
    return tuple(
        (begin + step * width, end + step * width)
        for (begin, end), width, step in zip(edge(box, depth, direction), depth, direction)
    )
