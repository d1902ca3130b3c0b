"""Break a dam of particles: position-based fluids (Macklin and Müller, 2013).

Particles fall freely, and are then nudged until none is too crowded. A grid whose cells are as wide
as a particle's reach finds the neighbours. Lengths are in units of that reach.
"""

import numpy as np
from command import run

import lanewise as lw
from lanewise.math import pi, vec2

DT = 0.02
GRAVITY = 10.0
SPACING = 0.45
REST_DENSITY = 1 / SPACING**2
SOFTNESS = 0.5
VISCOSITY = 0.05
ITERATIONS = 5
CELL_CAPACITY, MAX_NEIGHBOURS = 32, 48


@lw.func
def weight(offset):
    return 4 / pi * max(1 - offset.norm_sqr(), 0.0) ** 3


@lw.func
def weight_gradient(offset):
    return -30 / pi * max(1 - offset.norm(), 0.0) ** 2 * offset.normalized(1e-6)


@lw.data_oriented
class Fluid:
    def __init__(self, positions, cells):
        self.cells = cells
        self.position, self.previous, self.velocity, self.change = (
            lw.Vector.field(2, float) for _ in range(4)
        )
        self.pressure = lw.field(float)
        self.neighbour_count, self.neighbours = lw.field(int), lw.field(int)
        self.occupant_count, self.occupants = lw.field(int), lw.field(int)

        particles = lw.root.dense(lw.i, len(positions))
        particles.place(self.position, self.previous, self.velocity, self.change, self.pressure)
        lists = lw.root.dense(lw.i, len(positions))
        lists.place(self.neighbour_count)
        lists.dense(lw.j, MAX_NEIGHBOURS).place(self.neighbours)
        grid = lw.root.dense(lw.ij, cells)
        grid.place(self.occupant_count)
        grid.dense(lw.k, CELL_CAPACITY).place(self.occupants)
        self.position.from_numpy(positions)

    @lw.func
    def confined(self, p, position):
        # Particles that stopped at the very same wall could never push each other off it.
        margin = 0.1 + 0.001 * (p % 16)
        return lw.math.clamp(position, margin, self.cells - margin)

    @lw.kernel
    def fall(self):
        for p in self.position:
            self.previous[p] = self.position[p]
            velocity = self.velocity[p] - vec2(0, GRAVITY * DT)
            self.position[p] = self.confined(p, self.position[p] + DT * velocity)

    @lw.kernel
    def find_neighbours(self):
        self.occupant_count.fill(0)
        for p in self.position:
            cell = int(self.position[p])
            slot = lw.atomic_add(self.occupant_count[cell], 1)
            if slot < CELL_CAPACITY:
                self.occupants[cell, slot] = p
        for p in self.position:
            count = 0
            for offset in lw.static(lw.grouped(lw.ndrange((-1, 2), (-1, 2)))):
                cell = int(self.position[p]) + offset
                if cell.min() >= 0 and cell.max() < self.cells:
                    for slot in range(min(self.occupant_count[cell], CELL_CAPACITY)):
                        q = self.occupants[cell, slot]
                        is_near = (self.position[p] - self.position[q]).norm_sqr() < 1
                        if is_near and q != p and count < MAX_NEIGHBOURS:
                            self.neighbours[p, count] = q
                            count += 1
            self.neighbour_count[p] = count

    @lw.kernel
    def spread(self):
        for p in self.position:
            density, own_gradient, stiffness = weight(vec2(0)), vec2(0), SOFTNESS
            for k in range(self.neighbour_count[p]):
                offset = self.position[p] - self.position[self.neighbours[p, k]]
                gradient = weight_gradient(offset) / REST_DENSITY
                density += weight(offset)
                own_gradient += gradient
                stiffness += gradient.norm_sqr()
            crowding = max(density / REST_DENSITY - 1, 0.0)
            self.pressure[p] = crowding / (stiffness + own_gradient.norm_sqr())
        for p in self.position:
            push = vec2(0)
            for k in range(self.neighbour_count[p]):
                q = self.neighbours[p, k]
                gradient = weight_gradient(self.position[p] - self.position[q])
                push -= (self.pressure[p] + self.pressure[q]) * gradient
            self.change[p] = 0.5 * push / REST_DENSITY
        for p in self.position:
            self.position[p] = self.confined(p, self.position[p] + self.change[p])

    @lw.kernel
    def take_velocities(self):
        for p in self.position:
            self.change[p] = (self.position[p] - self.previous[p]) / DT
        for p in self.position:
            drag = vec2(0)
            for k in range(self.neighbour_count[p]):
                q = self.neighbours[p, k]
                closeness = weight(self.position[p] - self.position[q]) / REST_DENSITY
                drag += closeness * (self.change[q] - self.change[p])
            self.velocity[p] = self.change[p] + VISCOSITY * drag

    def step(self):
        self.fall()
        self.find_neighbours()
        for _ in range(ITERATIONS):
            self.spread()
        self.take_velocities()


def dam(cells):
    x, y = (np.arange(0.2, share * cells, SPACING) for share in (0.4, 0.6))
    points = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    return (points + np.random.default_rng(0).uniform(0, 0.02, points.shape)).astype(np.float32)


def simulate(cells=48, steps=250):
    """Break a dam in a tank with `cells` cells along each side. Positions are in tank widths."""
    fluid = Fluid(dam(cells), cells)
    for _ in range(steps):
        fluid.step()
    return {"position": fluid.position.to_numpy() / cells, "velocity": fluid.velocity.to_numpy()}


if __name__ == "__main__":
    run(simulate)
