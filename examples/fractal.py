"""Draw a spiral of the Mandelbrot set, lit as if it were embossed.

Neighbouring pixels escape after different numbers of steps, so the lanes of one SIMD register leave
the `while` loop at different times. The kernel writes straight into a NumPy array.
"""

import time

import numpy as np
from options import command_line, positive
from picture import save_png

import lanewise as lw
from lanewise.math import vec2, vec3

CENTER = (-0.74528, 0.11266)
SPAN = 0.0021
ESCAPE_RADIUS = 64.0
# An orbit this sensitive starts too close to the set for single precision to tell them apart.
MAX_SENSITIVITY = 1e15


@lw.func
def multiply(a, b):
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)


@lw.func
def orbit(c, max_steps):
    """Iterate z = z * z + c until it escapes. Return z, dz/dc and the number of steps."""
    z = vec2(0.0)
    dz = vec2(0.0)
    steps = 0
    while steps < max_steps and z.norm_sqr() < ESCAPE_RADIUS**2:
        if dz.norm_sqr() > MAX_SENSITIVITY**2:
            break
        dz = 2.0 * multiply(z, dz) + vec2(1.0, 0.0)
        z = multiply(z, z) + c
        steps += 1
    return z, dz, steps


@lw.func
def palette(t):
    """Cycle from deep blue through ivory and amber, once for each unit of t."""
    return vec3(0.52, 0.50, 0.44) + vec3(0.50, 0.42, 0.36) * lw.cos(
        2.0 * lw.math.pi * (t + vec3(0.0, 0.09, 0.22))
    )


@lw.func
def color_at(c, pixel_size, max_steps):
    z, dz, steps = orbit(c, max_steps)
    color = vec3(0.02, 0.01, 0.04)
    if z.norm_sqr() >= ESCAPE_RADIUS**2:
        log_radius = lw.log(z.norm())
        smooth_steps = steps + 3.0 - lw.math.log2(log_radius)
        distance = z.norm() * log_radius / dz.norm()
        outward = multiply(z.normalized(), vec2(dz.x, -dz.y).normalized())
        light = 0.85 + 0.22 * outward.dot(vec2(-0.6, 0.8))
        lit = palette(0.62 * lw.log(smooth_steps) + 0.3) * light
        color = lw.math.mix(color, lit, min(distance / pixel_size * 4.0, 1.0) ** 0.2)
    return color


@lw.kernel
def paint(image: lw.types.NDArray[vec3, 2], center: vec2, span: float, max_steps: int):
    height, width = image.shape[0], image.shape[1]
    pixel_size = span / width
    for row, column in image:
        total = vec3(0.0)
        for i, j in lw.ndrange(3, 3):
            x = column + (j + 0.5) / 3.0 - 0.5 * width
            y = 0.5 * height - row - (i + 0.5) / 3.0
            total += color_at(center + pixel_size * vec2(x, y), pixel_size, max_steps)
        image[row, column] = total / 9.0


def render(width, height, *, center=CENTER, span=SPAN, max_steps=1000):
    """Return an RGB image of the part of the plane that is `span` wide around `center`."""
    image = np.empty((height, width, 3), np.float32)
    paint(image, vec2(*center), span, max_steps)
    return image


def main():
    parser = command_line(__doc__, output="out/fractal.png", width=1280, height=800)
    parser.add_argument("--center", type=float, nargs=2, default=CENTER, help="of the view")
    parser.add_argument("--span", type=float, default=SPAN, help="the width of the view")
    parser.add_argument("--max-steps", type=positive, default=1000, help="for each orbit")
    args = parser.parse_args()

    lw.init(arch=lw.cpu)
    begin = time.perf_counter()
    image = render(
        args.width, args.height, center=args.center, span=args.span, max_steps=args.max_steps
    )
    seconds = time.perf_counter() - begin
    save_png(args.output, image)
    print(f"Wrote {args.output}: compiled and drawn in {seconds:.2f} s")


if __name__ == "__main__":
    main()
