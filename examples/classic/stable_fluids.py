"""Stir dye with two opposed jets: Stam's stable fluids (1999), on a square that wraps around.

Lengths are in cells and times in steps. The velocity's x component lives on a cell's left face and
its y component on the bottom one, so that the pressure can remove all of the divergence.
"""

from command import run, upright

import lanewise as lw
from lanewise.math import vec2, vec3

SWEEPS = 30
OVER_RELAXATION = 1.7


class DoubleBuffer:
    def __init__(self, components, size):
        self.now, self.next = (lw.Vector.field(components, float, (size, size)) for _ in range(2))

    def swap(self):
        self.now, self.next = self.next, self.now


@lw.func
def at(field: lw.Template, i, j):
    return field[i % field.shape[0], j % field.shape[1]]


@lw.func
def sample(field: lw.Template, point):
    i, j = lw.floor(point, int)
    s, t = lw.math.fract(point)
    below = lw.math.mix(at(field, i, j), at(field, i + 1, j), s)
    above = lw.math.mix(at(field, i, j + 1), at(field, i + 1, j + 1), s)
    return lw.math.mix(below, above, t)


@lw.func
def flow_at(velocity: lw.Template, point):
    return vec2(sample(velocity, point + vec2(0.5, 0)).x, sample(velocity, point + vec2(0, 0.5)).y)


@lw.func
def origin(velocity: lw.Template, point):
    """Return where the fluid at `point` was a step ago, by the midpoint rule."""
    return point - flow_at(velocity, point - 0.5 * flow_at(velocity, point))


@lw.kernel
def advect(
    velocity: lw.Template, dye: lw.Template, new_velocity: lw.Template, new_dye: lw.Template
):
    for cell in lw.grouped(dye):
        new_dye[cell] = sample(dye, origin(velocity, float(cell)))
        for axis in lw.static(range(2)):
            half = 0.5 * lw.Vector.unit(2, axis, float)
            new_velocity[cell][axis] = sample(velocity, origin(velocity, cell - half) + half)[axis]


@lw.kernel
def blow(velocity: lw.Template, dye: lw.Template, nozzle: vec2, jet: vec2, color: vec3):
    size = lw.static(dye.shape[0])
    for cell in lw.grouped(dye):
        strength = 0.5 * lw.exp(-600 * (cell / size - nozzle).norm_sqr())
        velocity[cell] = lw.math.mix(velocity[cell], jet * size, strength)
        dye[cell] = lw.math.mix(dye[cell], color, strength)


@lw.data_oriented
class Projection:
    """Makes a velocity free of divergence. The last pressure is the next one's first guess."""

    def __init__(self, size):
        self.pressure, self.divergence = lw.field(float), lw.field(float)
        lw.root.dense(lw.ij, size).place(self.pressure, self.divergence)

    @lw.kernel
    def measure(self, v: lw.Template):
        for i, j in v:
            self.divergence[i, j] = at(v, i + 1, j).x + at(v, i, j + 1).y - v[i, j].sum()

    @lw.kernel
    def relax(self, color: int):
        p = lw.static(self.pressure)
        for i, j in p:
            if (i + j) % 2 == color:
                around = at(p, i - 1, j) + at(p, i + 1, j) + at(p, i, j - 1) + at(p, i, j + 1)
                p[i, j] += OVER_RELAXATION * ((around - self.divergence[i, j]) / 4 - p[i, j])

    @lw.kernel
    def push(self, v: lw.Template):
        p = lw.static(self.pressure)
        for i, j in v:
            v[i, j] -= p[i, j] - vec2(at(p, i - 1, j), at(p, i, j - 1))

    def apply(self, velocity):
        self.measure(velocity)
        for color in [0, 1] * SWEEPS:
            self.relax(color)
        self.push(velocity)


class Jets:
    def __init__(self, size):
        self.velocity, self.dye = DoubleBuffer(2, size), DoubleBuffer(3, size)
        self.projection = Projection(size)

    def step(self):
        velocity, dye = self.velocity, self.dye
        advect(velocity.now, dye.now, velocity.next, dye.next)
        velocity.swap()
        dye.swap()
        blow(velocity.now, dye.now, vec2(0.15, 0.48), vec2(0.012, 0), vec3(1, 0.5, 0.1))
        blow(velocity.now, dye.now, vec2(0.85, 0.52), vec2(-0.012, 0), vec3(0.1, 0.6, 1))
        self.projection.apply(velocity.now)


def simulate(size=256, steps=300):
    """Blow two jets at each other on a grid with `size` cells along each side."""
    if size % 2:
        raise ValueError("the size must be even, since the cells are coloured like a chessboard")
    jets = Jets(size)
    for _ in range(steps):
        jets.step()
    return {"velocity": jets.velocity.now.to_numpy(), "image": upright(jets.dye.now.to_numpy())}


if __name__ == "__main__":
    run(simulate)
