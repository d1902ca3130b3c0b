"""Collide two disc galaxies, with every star pulling on every other.

Each SIMD lane sums the pull on one star. The inner loop's index is the same in all lanes, so the
other star is loaded once and shared among them.
"""

import time
from typing import TypeAlias

import numpy as np
from options import command_line, positive
from picture import save_png

import lanewise as lw
from lanewise.math import vec2, vec3

Scalars: TypeAlias = lw.types.NDArray[lw.f32, 1]
Vectors: TypeAlias = lw.types.NDArray[vec3, 1]
Image: TypeAlias = lw.types.NDArray[vec3, 2]

TIME_STEP = 0.03
SOFTENING = 0.15  # Gravity levels off within this distance, so close passes stay gentle.
CORE_MASS = 1.0
DISC_MASS = 0.12
VIEW_WIDTH = 8.2


@lw.kernel
def advance(position: Vectors, velocity: Vectors, mass: Scalars):
    """Take one leapfrog step: half a drift, a kick, and the other half."""
    for i in position:
        position[i] = position[i] + 0.5 * TIME_STEP * velocity[i]
    for i in position:
        here = position[i]
        pull = vec3(0.0)
        for j in range(position.shape[0]):
            offset = position[j] - here
            inverse = lw.rsqrt(offset.norm_sqr() + SOFTENING**2)
            pull += offset * (mass[j] * inverse**3)
        velocity[i] = velocity[i] + TIME_STEP * pull
    for i in position:
        position[i] = position[i] + 0.5 * TIME_STEP * velocity[i]


@lw.kernel
def photograph(position: Vectors, color: Vectors, exposure: float, image: Image):
    """Add each star's light to the image as a sharp point in a wide halo, then develop it."""
    height, width = image.shape[0], image.shape[1]
    reach = 1 + width // 48
    for i in position:
        spot = 0.5 * vec2(height, width) + position[i].xy * (width / VIEW_WIDTH)
        top, left = max(int(spot.x) - reach, 0), max(int(spot.y) - reach, 0)
        bottom, right = min(int(spot.x) + reach + 1, height), min(int(spot.y) + reach + 1, width)
        for row, column in lw.ndrange((top, bottom), (left, right)):
            squared = (vec2(row, column) + 0.5 - spot).norm_sqr()
            halo = max(1.0 - squared / reach**2, 0.0) ** 4
            image[row, column] += color[i] * (lw.exp(-squared) + 0.008 * exposure * halo)
    for row, column in image:
        light = image[row, column] + vec3(0.002, 0.003, 0.009)
        image[row, column] = (light / (1.0 + light)) ** 0.6


def galaxy(rng, count, *, center, drift, tilt, tint):
    """Return the positions, velocities, masses and colours of a heavy core and its disc."""
    radius = 0.02 + 1.25 * np.linspace(0.0, 1.0, count)
    radius[0] = 0.0
    mass = np.full(count, DISC_MASS / count)
    mass[0] = CORE_MASS
    speed = radius * np.sqrt(np.cumsum(mass)) / (radius**2 + SOFTENING**2) ** 0.75

    angle = rng.uniform(0.0, 2.0 * np.pi, (count, 1))
    across, along = np.array([1.0, 0.0, 0.0]), np.array([0.0, np.cos(tilt), np.sin(tilt)])
    position = center + radius[:, None] * (np.cos(angle) * across + np.sin(angle) * along)
    velocity = drift + speed[:, None] * (np.cos(angle) * along - np.sin(angle) * across)

    warmth = np.exp(-4.0 * radius)[:, None]
    color = (warmth * (3.0, 2.3, 1.3) + (1.0 - warmth) * tint) * rng.lognormal(-1, 0.8, (count, 1))
    return position, velocity, mass, color


def collision_course(bodies, seed=0):
    """Return the positions, velocities, masses and colours of two galaxies about to meet."""
    rng = np.random.default_rng(seed)
    center, drift = np.array([-1.7, 1.3, 0.0]), np.array([0.04, -0.4, 0.0])
    blue = galaxy(rng, bodies // 2, center=center, drift=drift, tilt=0.2, tint=(0.2, 0.45, 1.0))
    rest = bodies - bodies // 2
    red = galaxy(rng, rest, center=-center, drift=-drift, tilt=-0.6, tint=(1.0, 0.33, 0.2))
    return [np.concatenate(pair).astype(np.float32) for pair in zip(blue, red, strict=True)]


def simulate(bodies, steps, width, height):
    """Return the stars' positions and velocities after `steps` steps, and a picture of them."""
    position, velocity, mass, color = collision_course(bodies)
    for _ in range(steps):
        advance(position, velocity, mass)
    image = np.zeros((height, width, 3), np.float32)
    photograph(position, color, 12_000 / bodies, image)
    return position, velocity, image


def main():
    parser = command_line(__doc__, output="out/nbody.png", width=1280, height=800)
    parser.add_argument("--bodies", type=positive, default=12_000, help="in both galaxies")
    parser.add_argument("--steps", type=positive, default=205, help="before the picture is taken")
    args = parser.parse_args()
    if args.bodies < 2:
        parser.error("two galaxies need at least 2 bodies")

    lw.init(arch=lw.cpu)
    begin = time.perf_counter()
    _, _, image = simulate(args.bodies, args.steps, args.width, args.height)
    seconds = time.perf_counter() - begin
    save_png(args.output, image)
    rate = args.bodies**2 * args.steps / seconds
    print(f"Wrote {args.output}: {seconds:.2f} s, {rate / 1e9:.2f} billion interactions a second")


if __name__ == "__main__":
    main()
