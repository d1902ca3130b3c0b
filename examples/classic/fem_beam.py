"""Let a rubber beam droop from a wall: finite elements on triangles, with a neo-Hookean solid."""

import numpy as np
from command import run

import lanewise as lw
from lanewise.math import ivec3, mat2, vec2

GRAVITY = 2.0
MU, LAMBDA = 200.0, 300.0  # Lamé's parameters, over the density.
DAMPING = 2.0
LENGTH, THICKNESS = 0.8, 0.1


@lw.dataclass
class Triangle:
    corners: ivec3
    rest_inverse: mat2
    area: float

    @lw.func
    def edges(self, position: lw.Template):
        a, b, c = self.corners
        return lw.Matrix.cols([position[b] - position[a], position[c] - position[a]])

    @lw.func
    def deformation(self, position: lw.Template):
        return self.edges(position) @ self.rest_inverse


@lw.data_oriented
class Solid:
    def __init__(self, positions, corners):
        self.triangles = Triangle.field(shape=len(corners))
        self.nodes = lw.Struct.field(
            {"position": vec2, "velocity": vec2, "force": vec2, "mass": float, "is_fixed": int},
            shape=len(positions),
            layout=lw.Layout.SOA,
        )
        self.position = self.nodes.position
        self.position.from_numpy(positions)
        self.triangles.corners.from_numpy(corners)
        self.measure_rest_shape()

    @lw.kernel
    def measure_rest_shape(self):
        for t in self.triangles:
            edges = self.triangles[t].edges(self.position)
            self.triangles[t].rest_inverse = edges.inverse()
            self.triangles[t].area = abs(edges.determinant()) / 2
            for k in lw.static(range(3)):
                self.nodes[self.triangles[t].corners[k]].mass += self.triangles[t].area / 3
        for n in self.nodes:
            self.nodes[n].is_fixed = self.position[n].x == 0

    @lw.kernel
    def elastic_energy(self) -> float:
        total = 0.0
        for t in self.triangles:
            f = self.triangles[t].deformation(self.position)
            swell = lw.log(f.determinant())
            density = MU * (f.norm_sqr() / 2 - 1 - swell) + LAMBDA / 2 * swell**2
            total += self.triangles[t].area * density
        return total

    @lw.kernel
    def gather_forces(self):
        for n in self.nodes:
            self.nodes[n].force = vec2(0)
        for t in self.triangles:
            triangle = self.triangles[t]
            f = triangle.deformation(self.position)
            stress = MU * f + (LAMBDA * lw.log(f.determinant()) - MU) * f.inverse().transpose()
            forces = -triangle.area * stress @ triangle.rest_inverse.transpose()
            for k in lw.static(range(2)):
                self.nodes[triangle.corners[k + 1]].force += forces[:, k]
                self.nodes[triangle.corners[0]].force -= forces[:, k]

    @lw.kernel
    def move(self, dt: float):
        for n in self.nodes:
            node = self.nodes[n]
            if not node.is_fixed:
                node.velocity += dt * (node.force / node.mass - vec2(0, GRAVITY))
                node.velocity *= lw.exp(-DAMPING * dt)
                node.position += dt * node.velocity
                self.nodes[n] = node

    def step(self, dt):
        self.gather_forces()
        self.move(dt)


def beam(rows):
    """Return the nodes and triangles of a beam that is `rows` squares thick."""
    x, y = np.linspace(0, LENGTH, 8 * rows + 1), np.linspace(0.7, 0.7 + THICKNESS, rows + 1)
    positions = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1)
    index = np.arange(x.size * y.size).reshape(x.size, y.size)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    corners = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return positions.reshape(-1, 2).astype(np.float32), corners.astype(np.int32)


def time_step(rows):
    """Return a time in which no wave crosses a triangle."""
    return 0.015 * THICKNESS / rows


def simulate(rows=12, steps=6000):
    """Release a beam that is `rows` squares thick and eight times as long."""
    solid = Solid(*beam(rows))
    for _ in range(steps):
        solid.step(time_step(rows))
    return {"position": solid.position.to_numpy(), "velocity": solid.nodes.velocity.to_numpy()}


if __name__ == "__main__":
    run(simulate)
