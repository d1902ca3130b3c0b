"""Trace the outlines of a few merging blobs with marching squares."""

import numpy as np
from command import run

import lanewise as lw
from lanewise.math import ivec2, vec2, vec3

# Corners and edges are numbered anticlockwise, and edge k leads from corner k to the next.
CORNERS = [(0, 0), (1, 0), (1, 1), (0, 1)]
BLOBS = [(0.3, 0.35, 0.14), (0.62, 0.45, 0.1), (0.5, 0.75, 0.08), (0.85, 0.85, 0.05)]


def crossings(case):
    """Return the pairs of edges to join, when bit k of `case` says that corner k is inside.

    The inside lies to the left of each segment. A square has up to two, and -1 marks none.
    """
    inside = [case >> k % 4 & 1 for k in range(9)]
    exits = [k for k in range(4) if inside[k] > inside[k + 1]]
    pairs = [(k, next(e % 4 for e in range(k, 8) if inside[e] < inside[e + 1])) for k in exits]
    return pairs + [(-1, -1)] * (2 - len(pairs))


@lw.dataclass
class Segment:
    start: vec2
    end: vec2
    key: int  # Segments arrive in any order, and this puts them back in the grid's.


@lw.pyfunc
def blob(x, y, shape):
    return shape[2] ** 2 / ((x - shape[0]) ** 2 + (y - shape[1]) ** 2 + 1e-9)


@lw.data_oriented
class Contour:
    def __init__(self, size):
        self.size = size
        self.height = lw.field(float, (size + 1, size + 1))
        self.table = ivec2.field(shape=(16, 2))
        self.table.from_numpy(np.array([crossings(case) for case in range(16)], np.int32))
        self.segments = Segment.field(shape=2 * size * size)

    @lw.kernel
    def add_blob(self, shape: vec3):
        for i, j in self.height:
            self.height[i, j] += blob(i / self.size, j / self.size, shape)

    @lw.func
    def crossing(self, square, edge, level):
        corners = lw.Matrix(CORNERS)
        a, b = square + corners[edge, :], square + corners[(edge + 1) % 4, :]
        share = (level - self.height[a]) / (self.height[b] - self.height[a])
        return lw.math.mix(a, b, share) / self.size

    @lw.kernel
    def march(self, level: float) -> int:
        count = 0
        for square in lw.grouped(lw.ndrange(self.size, self.size)):
            case = 0
            for k, corner in lw.static(enumerate(CORNERS)):
                if self.height[square + lw.Vector(corner)] > level:
                    case |= 1 << k
            for k in range(2):
                start, end = self.table[case, k]
                if start < 0:
                    break
                self.segments[lw.atomic_add(count, 1)] = Segment(
                    start=self.crossing(square, start, level),
                    end=self.crossing(square, end, level),
                    key=2 * (square.x * self.size + square.y) + k,
                )
        return count

    def trace(self, level):
        """Return the two ends of each segment of the outline at this height."""
        count = self.march(level)
        found = {name: values[:count] for name, values in self.segments.to_numpy().items()}
        return np.stack([found["start"], found["end"]], axis=1)[np.argsort(found["key"])]

    def outline_blobs(self, levels):
        self.height.fill(0)
        for shape in BLOBS:
            self.add_blob(vec3(shape))
        return np.concatenate([self.trace(0.55 * 1.3**k) for k in range(levels)])


def simulate(size=512, levels=6):
    """Trace `levels` outlines on a grid with `size` squares along each side."""
    return {"position": Contour(size).outline_blobs(levels)}


if __name__ == "__main__":
    run(simulate)
