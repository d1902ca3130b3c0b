"""Drive a fluid along a channel and past a post: the lattice Boltzmann method on D2Q9.

Each cell holds how much fluid moves in each of nine directions. In a step those amounts move on to
the next cell, or bounce off a solid one, and then relax towards equilibrium.
"""

import numpy as np
from command import run, upright

import lanewise as lw
from lanewise.math import vec2

# Directions k and 8 - k are opposite.
DIRECTIONS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
WEIGHTS = [4 / 9 / 4 ** (x * x + y * y) for x, y in DIRECTIONS]


@lw.func
def equilibrium(density, velocity):
    along = lw.Matrix(DIRECTIONS) @ velocity
    shape = 1 + 3 * along + 4.5 * along**2 - 1.5 * velocity.norm_sqr()
    return density * lw.Vector(WEIGHTS) * shape


@lw.data_oriented
class Channel:
    """It wraps around along x. `force` pushes the fluid that way."""

    def __init__(self, solid, viscosity, force, speed):
        self.relaxation = 1 / (3 * viscosity + 0.5)
        self.force = force
        self.solid = lw.field(lw.u8, solid.shape)
        self.density = lw.field(float, solid.shape)
        self.velocity = lw.Vector.field(2, float, solid.shape)
        self.amounts = [lw.Vector.field(9, float, solid.shape, layout=lw.Layout.SOA) for _ in "ab"]
        self.solid.from_numpy(solid.astype(np.uint8))
        self.start(speed)

    @lw.kernel
    def start(self, speed: float):
        for cell in lw.grouped(self.solid):
            self.amounts[0][cell] = equilibrium(1.0, vec2(speed, 0))

    @lw.kernel
    def stream_and_collide(self, old: lw.Template, new: lw.Template):
        for x, y in self.solid:
            if self.solid[x, y]:
                continue
            arrived = lw.Vector.zero(float, 9)
            for k, way in lw.static(enumerate(DIRECTIONS)):
                source = lw.Vector([(x - way[0]) % self.solid.shape[0], y - way[1]])
                arrived[k] = old[x, y][8 - k] if self.solid[source] else old[source][k]

            density = arrived.sum()
            velocity = arrived @ lw.Matrix(DIRECTIONS) / density
            pushed = equilibrium(density, velocity + vec2(self.force / self.relaxation, 0))
            new[x, y] = lw.math.mix(arrived, pushed, self.relaxation)
            self.density[x, y] = density
            self.velocity[x, y] = velocity + vec2(self.force / 2, 0)

    def step(self):
        self.stream_and_collide(*self.amounts)
        self.amounts.reverse()


def walls(length, height):
    solid = np.zeros((length, height), bool)
    solid[:, [0, -1]] = True
    return solid


def past_a_post(height):
    x, y = np.mgrid[: 4 * height, :height] / height
    solid = walls(4 * height, height) | (np.hypot(x - 0.7, y - 0.47) < 0.1)
    return Channel(solid, viscosity=0.02, force=1e-3 / max(height, 32), speed=0.08)


def simulate(height=96, steps=6000):
    """Run a channel that is `height` cells high and four times as long."""
    channel = past_a_post(height)
    for _ in range(steps):
        channel.step()
    velocity = channel.velocity.to_numpy()
    speed = np.linalg.norm(upright(velocity), axis=-1, keepdims=True)
    image = (speed / max(speed.max(), 1e-9)) ** np.array([3.0, 1.5, 0.7])
    return {"density": channel.density.to_numpy(), "velocity": velocity, "image": image}


if __name__ == "__main__":
    run(simulate)
