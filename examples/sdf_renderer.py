"""Render a still life from its signed distance function, with soft shadows and reflections.

A ray may safely advance by the distance to the nearest surface, and does so until that is tiny.
Every pixel takes its own path through the loops and branches, and still they share SIMD registers.
"""

import time

import numpy as np
from options import command_line, positive
from picture import save_png

import lanewise as lw
from lanewise.math import vec2, vec3

EYE = (0.0, 2.1, 5.9)
TARGET = (0.0, 0.82, 0.0)
SUN = (-0.64, 0.6, 0.48)
FAR = 40.0
BOUNCES = 3


@lw.func
def smooth_max(a, b, radius):
    overlap = max(radius - abs(a - b), 0.0)
    return max(a, b) + overlap * overlap / (4.0 * radius)


@lw.func
def lattice(p):
    """A hollow ball, carved down to where it meets a gyroid."""
    q = p - vec3(0.0, 1.0, 0.0)
    distance = abs(q.norm() - 0.93) - 0.07
    if distance < 0.2:
        gyroid = lw.sin(7.0 * q).dot(lw.cos(7.0 * q.yzx))
        distance = smooth_max(distance, (abs(gyroid) - 0.42) / 11.0, 0.04)
    return distance


@lw.func
def pearl(p):
    return (p - vec3(0.0, 1.0, 0.0)).norm() - 0.72


@lw.func
def mirror(p):
    return (p - vec3(1.85, 0.55, 0.3)).norm() - 0.55


@lw.func
def ring(p):
    q = p - vec3(-1.7, 0.2, 0.6)
    return vec2(q.xz.norm() - 0.48, q.y).norm() - 0.2


@lw.func
def scene(p):
    return min(p.y, lattice(p), pearl(p), mirror(p), ring(p))


@lw.func
def material(p):
    """Return the matte colour and the mirror colour of the surface nearest to p."""
    nearest = scene(p) + 1e-4
    matte = vec3(0.0)
    shine = vec3(0.05)
    if lattice(p) < nearest:
        matte, shine = vec3(0.42, 0.23, 0.04), vec3(0.55, 0.36, 0.12)
    elif pearl(p) < nearest:
        matte = vec3(0.01, 0.16, 0.2)
    elif mirror(p) < nearest:
        shine = vec3(0.8, 0.82, 0.85)
    elif ring(p) < nearest:
        matte = vec3(0.62, 0.05, 0.03)
    else:
        checks = lw.sin(2.4 * (p.x + p.z)) * lw.sin(2.4 * (p.x - p.z))
        contrast = 0.1 / (1.0 + 0.02 * p.norm_sqr())
        matte = vec3(1.0, 0.95, 0.9) * (0.36 + contrast * lw.math.clamp(40.0 * checks, -1.0, 1.0))
    return matte, shine


@lw.func
def march(origin, direction):
    """Return how far a ray goes before it meets a surface: FAR or more if it never does."""
    t = 0.0
    for _ in range(200):
        distance = scene(origin + t * direction)
        if distance < 2e-4 * (1.0 + t) or t >= FAR:
            break
        t += distance
    return t


@lw.func
def normal_at(p):
    """Take the scene's gradient from the four corners of a small tetrahedron."""
    gradient = vec3(0.0)
    for k in range(4):
        a, b = 2 * (k % 2) - 1, 2 * (k // 2) - 1
        corner = vec3(a, b, a * b)
        gradient += corner * scene(p + 1e-3 * corner)
    return gradient.normalized(1e-12)


@lw.func
def sunlight(p):
    """Return how much of the sun is seen from p. A near miss casts a partial shadow."""
    visible = 1.0
    t = 0.02
    while t < 6.0 and visible > 0.0:
        distance = scene(p + t * vec3(SUN))
        visible = min(visible, 12.0 * distance / t)
        t += lw.math.clamp(distance, 0.01, 0.2)
    return lw.math.smoothstep(0.0, 1.0, visible)


@lw.func
def skylight(p, normal):
    """Return how open p is to the sky, from how close other surfaces come to its normal."""
    blocked = 0.0
    for k in range(1, 6):
        height = 0.025 * k * k
        blocked += 1.0 - scene(p + height * normal) / height
    return lw.math.clamp(1.0 - 0.22 * blocked, 0.0, 1.0)


@lw.func
def sky(direction):
    altitude = lw.sqrt(max(direction.y, 0.0))
    glare = max(direction.dot(vec3(SUN)), 0.0) ** 64
    color = lw.math.mix(vec3(0.9, 0.72, 0.58), vec3(0.12, 0.28, 0.7), altitude)
    return color + glare * vec3(14.0, 11.0, 8.0)


@lw.func
def trace(origin, direction):
    """Return the light that arrives at origin from a direction."""
    color = vec3(0.0)
    share = vec3(1.0)
    for _ in range(BOUNCES):
        t = march(origin, direction)
        if t >= FAR:
            break
        haze = lw.math.smoothstep(5.0, 24.0, t)
        color += share * haze * sky(direction)
        share *= 1.0 - haze

        p = origin + t * direction
        normal = normal_at(p)
        matte, shine = material(p)
        origin = p + 4e-3 * normal
        openness = skylight(p, normal)
        light = vec3(0.3, 0.4, 0.6) * openness * (0.7 + 0.3 * normal.y)
        facing = normal.dot(vec3(SUN))
        if facing > 0.0:
            light += vec3(2.2, 1.75, 1.25) * facing * sunlight(origin)

        fresnel = 0.6 * (1.0 - abs(normal.dot(direction))) ** 5
        color += share * (1.0 - fresnel) * matte * light
        share *= lw.math.mix(shine, vec3(1.0), fresnel) * (0.4 + 0.6 * openness)
        direction = lw.math.reflect(direction, normal)
    return color + share * sky(direction)


@lw.kernel
def paint(image: lw.types.NDArray[vec3, 2], samples: int):
    height, width = image.shape[0], image.shape[1]
    for row, column in image:
        forward = (vec3(TARGET) - vec3(EYE)).normalized()
        right = forward.cross(vec3(0.0, 1.0, 0.0)).normalized()
        up = right.cross(forward)
        total = vec3(0.0)
        for i, j in lw.ndrange(samples, samples):
            x = (column + (j + 0.5) / samples - 0.5 * width) / width
            y = (0.5 * height - row - (i + 0.5) / samples) / width
            light = trace(vec3(EYE), (forward + x * right + y * up).normalized())
            total += 1.0 - lw.exp(-1.3 * light)  # Bright light saturates gently, as on film.
        image[row, column] = (total / samples**2) ** (1.0 / 1.8)


def render(width, height, *, samples=2):
    """Return an RGB image of the scene, with `samples` by `samples` rays through each pixel."""
    image = np.empty((height, width, 3), np.float32)
    paint(image, samples)
    return image


def main():
    parser = command_line(__doc__, output="out/sdf_renderer.png", width=1280, height=720)
    parser.add_argument("--samples", type=positive, default=2, help="rays along a pixel's side")
    args = parser.parse_args()

    lw.init(arch=lw.cpu)
    begin = time.perf_counter()
    image = render(args.width, args.height, samples=args.samples)
    seconds = time.perf_counter() - begin
    save_png(args.output, image)
    print(f"Wrote {args.output}: compiled and drawn in {seconds:.2f} s")


if __name__ == "__main__":
    main()
