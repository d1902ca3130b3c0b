"""Throw a snowball at the floor: the material point method in 3-D, with plasticity.

The snow is that of Stomakhin and others (2013). It is elastic while the singular values of its
deformation stay near 1. What goes beyond is kept for good, and packed snow grows harder.
"""

import numpy as np
from command import run

import lanewise as lw
from lanewise.math import mat3, vec3

GRAVITY = 9.8
MU, LAMBDA = 150.0, 100.0  # Lamé's parameters, over the density.
LEAST_STRETCH, MOST_STRETCH = 0.975, 1.0075
HARDENING = 5.0
WALL = 3  # In cells.
THROW = (1.0, -3.0, 0.0)


@lw.dataclass
class Particle:
    position: vec3
    velocity: vec3
    velocity_gradient: mat3
    deformation: mat3  # The elastic part.
    packing: float  # The volume that plastic flow has left, as a share of the first.


@lw.data_oriented
class Snow:
    def __init__(self, cells, positions):
        self.cells = cells
        self.dt = 0.008 / cells
        self.particles = Particle.field(shape=len(positions))
        self.momentum = lw.Vector.field(3, float)
        self.mass = lw.field(float)
        lw.root.dense(lw.ijk, cells // 4).dense(lw.ijk, 4).place(self.momentum, self.mass)
        self.particles.position.from_numpy(positions)
        self.throw()

    @lw.kernel
    def throw(self):
        for p in self.particles:
            self.particles[p].velocity = vec3(THROW)
            self.particles[p].deformation = lw.Matrix.identity(float, 3)
            self.particles[p].packing = 1.0

    @lw.func
    def stencil(self, position):
        """Return the first of a particle's 27 nodes, its offset from it, and their weights."""
        first = int(position * self.cells - 0.5)
        f = position * self.cells - first
        return first, f, [0.5 * (1.5 - f) ** 2, 0.75 - (f - 1) ** 2, 0.5 * (f - 0.5) ** 2]

    @lw.func
    def deform(self, particle: lw.Template):
        """Advance a particle's deformation, and return its Kirchhoff stress."""
        identity = lw.Matrix.identity(float, 3)
        trial = (identity + self.dt * particle.velocity_gradient) @ particle.deformation
        u, stretch, v = lw.svd(trial)
        for d in lw.static(range(3)):
            kept = lw.math.clamp(stretch[d, d], LEAST_STRETCH, MOST_STRETCH)
            particle.packing *= stretch[d, d] / kept
            stretch[d, d] = kept
        particle.deformation = u @ stretch @ v.transpose()

        hardness = lw.math.clamp(lw.exp(HARDENING * (1 - particle.packing)), 0.1, 5.0)
        volume = stretch.determinant()
        shear = 2 * MU * u @ ((stretch - identity) @ stretch) @ u.transpose()
        return hardness * (shear + LAMBDA * volume * (volume - 1) * identity)

    @lw.kernel
    def step(self):
        for node in lw.grouped(self.mass):
            self.momentum[node] = vec3(0)
            self.mass[node] = 0

        for p in self.particles:
            stress = self.deform(self.particles[p])
            particle = self.particles[p]
            first, f, w = self.stencil(particle.position)
            affine = particle.velocity_gradient / self.cells - 4 * self.dt * self.cells * stress
            for offset in lw.static(lw.grouped(lw.ndrange(3, 3, 3))):
                weight = w[offset[0]].x * w[offset[1]].y * w[offset[2]].z
                self.momentum[first + offset] += weight * (
                    particle.velocity + affine @ (offset - f)
                )
                self.mass[first + offset] += weight

        # From here on, the grid holds velocities.
        for node in lw.grouped(self.mass):
            if self.mass[node] > 0:
                v = self.momentum[node] / self.mass[node] - vec3(0, self.dt * GRAVITY, 0)
                leaving = ((node < WALL) & (v < 0)) | ((node >= self.cells - WALL) & (v > 0))
                self.momentum[node] = lw.select(leaving, 0.0, v)

        for p in self.particles:
            first, f, w = self.stencil(self.particles[p].position)
            velocity, gradient = vec3(0), mat3(0)
            for offset in lw.static(lw.grouped(lw.ndrange(3, 3, 3))):
                weight = w[offset[0]].x * w[offset[1]].y * w[offset[2]].z
                share = weight * self.momentum[first + offset]
                velocity += share
                gradient += 4 * self.cells * share.outer_product(offset - f)
            self.particles[p].velocity = velocity
            self.particles[p].velocity_gradient = gradient
            self.particles[p].position += self.dt * velocity


def snowball(cells):
    """Return the positions of about eight particles for each cell of a ball."""
    axis = np.arange(-0.15, 0.15, 0.5 / cells)
    points = np.stack(np.meshgrid(axis, axis, axis), axis=-1).reshape(-1, 3)
    points += np.random.default_rng(0).uniform(-0.2, 0.2, points.shape) / cells
    inside = points[np.linalg.norm(points, axis=1) < 0.15]
    return (inside + (0.4, 0.2 + WALL / cells, 0.5)).astype(np.float32)


def simulate(cells=48, steps=600):
    """Throw a snowball in a box with `cells` cells along each side."""
    if cells < 16 or cells % 4:
        raise ValueError("the number of cells must be a multiple of 4, and at least 16")
    snow = Snow(cells, snowball(cells))
    for _ in range(steps):
        snow.step()
    particles = snow.particles.to_numpy()
    return {name: particles[name] for name in ("position", "velocity", "deformation", "packing")}


if __name__ == "__main__":
    run(simulate)
