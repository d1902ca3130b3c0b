"""Drop a square of cloth on a ball: masses, each tied by springs to twelve of its neighbours."""

from command import run

import lanewise as lw
from lanewise.math import vec3

GRAVITY = 9.8
WIDTH = 0.8
BALL_CENTER, BALL_RADIUS = (0.5, 0.5, 0.5), 0.2
# The nearest resist stretching, the diagonal ones shearing, and the farthest bending.
SPRINGS = [(i, j) for i in range(-2, 3) for j in range(-2, 3) if 0 < abs(i) + abs(j) <= 2]


@lw.data_oriented
class Cloth:
    def __init__(self, size):
        self.size = size
        self.spacing = WIDTH / (size - 1)
        self.dt = 0.02 * self.spacing
        self.stiffness = 0.1 / self.dt**2
        self.damping = 0.02 / self.dt
        self.position, self.velocity, self.acceleration = (
            lw.Vector.field(3, float, (size, size)) for _ in range(3)
        )
        self.lay_out()

    @lw.kernel
    def lay_out(self):
        for i, j in self.position:
            self.position[i, j] = [0.12 + i * self.spacing, 0.72, 0.1 + j * self.spacing]

    @lw.func
    def pull(self, here, there, rest_length):
        offset = self.position[there] - self.position[here]
        direction = offset.normalized()
        parting = (self.velocity[there] - self.velocity[here]).dot(direction)
        return (self.stiffness * (offset.norm() - rest_length) + self.damping * parting) * direction

    @lw.kernel
    def step(self):
        for here in lw.grouped(self.position):
            total = vec3(0, -GRAVITY, 0) - 2 * self.velocity[here]
            for spring in lw.static(SPRINGS):
                there = here + lw.Vector(spring)
                if 0 <= there.x < self.size and 0 <= there.y < self.size:
                    total += self.pull(here, there, self.spacing * lw.Vector(spring).norm())
            self.acceleration[here] = total

        for here in lw.grouped(self.position):
            old = self.position[here]
            new = old + self.dt * (self.velocity[here] + self.dt * self.acceleration[here])
            outward = new - vec3(BALL_CENTER)
            depth = max(BALL_RADIUS - outward.norm(), 0.0)
            bounce = depth * outward.normalized()
            self.position[here] = new + bounce
            self.velocity[here] += self.dt * self.acceleration[here] + bounce / self.dt


def simulate(size=64, steps=2000):
    """Drop a cloth of `size` by `size` masses."""
    if size < 2:
        raise ValueError("the size must be at least 2")
    cloth = Cloth(size)
    for _ in range(steps):
        cloth.step()
    return {"position": cloth.position.to_numpy(), "velocity": cloth.velocity.to_numpy()}


if __name__ == "__main__":
    run(simulate)
