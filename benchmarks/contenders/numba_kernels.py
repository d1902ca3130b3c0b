"""The workloads in Numba.

Numba promotes to double precision at the first Python float, so every constant is an `f32`. Small
vectors are spelled out as scalars, since an array would be allocated. Indices read from memory are
unsigned, which spares the test for a negative index. Numba takes the length of every axis as
unknown, so n-body indexes a flat view, whose stride is then a constant.
"""

import math

import numba
import numpy as np
from numba import prange
from numpy import float32 as f32
from numpy import uint32 as u32

from . import Case

kernel = numba.njit(parallel=True, fastmath=True, error_model="numpy")
func = numba.njit(fastmath=True, error_model="numpy", forceinline=True)


def start(threads, cache):
    numba.set_num_threads(threads)


def mandelbrot(width, height, max_steps):
    @kernel
    def escape_times(image):
        for row in prange(height):
            cy = f32(-1) + f32(2) * f32(row) / f32(height)
            for column in range(width):
                cx = f32(-2) + f32(3) * f32(column) / f32(width)
                x = y = f32(0)
                steps = 0
                while steps < max_steps and x * x + y * y <= f32(4):
                    x, y = x * x - y * y + cx, f32(2) * x * y + cy
                    steps += 1
                image[row, column] = steps

    image = np.zeros((height, width), np.int32)
    return Case(in_chunks(escape_times, image), lambda: [image])


def in_chunks(function, *args):
    """Hand out rows a few at a time, for loops whose rows differ in cost."""

    def run():
        with numba.parallel_chunksize(8):
            function(*args)

    return run


def nbody(position, softening):
    @kernel
    def attract(x, force):
        for i in prange(len(force)):
            px, py, pz = x[3 * i], x[3 * i + 1], x[3 * i + 2]
            fx = fy = fz = f32(0)
            for j in range(len(force)):
                dx, dy, dz = x[3 * j] - px, x[3 * j + 1] - py, x[3 * j + 2] - pz
                inverse = f32(1) / math.sqrt(dx * dx + dy * dy + dz * dz + f32(softening))
                pull = inverse * inverse * inverse
                fx += dx * pull
                fy += dy * pull
                fz += dz * pull
            force[i, 0], force[i, 1], force[i, 2] = fx, fy, fz

    force = np.zeros_like(position)
    return Case(lambda: attract(position.ravel(), force), lambda: [force])


def nbody_soa(position, softening):
    @kernel
    def attract(x, y, z, force):
        for i in prange(len(x)):
            px, py, pz = x[i], y[i], z[i]
            fx = fy = fz = f32(0)
            for j in range(len(x)):
                dx, dy, dz = x[j] - px, y[j] - py, z[j] - pz
                inverse = f32(1) / math.sqrt(dx * dx + dy * dy + dz * dz + f32(softening))
                pull = inverse * inverse * inverse
                fx += dx * pull
                fy += dy * pull
                fz += dz * pull
            force[i, 0], force[i, 1], force[i, 2] = fx, fy, fz

    x, y, z = position.T.copy()
    force = np.zeros_like(position)
    return Case(lambda: attract(x, y, z, force), lambda: [force])


@func
def normal_cdf(d):
    k = f32(1) / (f32(1) + f32(0.2316419) * abs(d))
    series = f32(1.781477937) + k * (f32(-1.821255978) + k * f32(1.330274429))
    series = k * (f32(0.31938153) + k * (f32(-0.356563782) + k * series))
    tail = f32(0.3989422804) * math.exp(f32(-0.5) * d * d) * series
    return f32(1) - tail if d > f32(0) else tail


def black_scholes(spot, strike, years, rate, volatility):
    @kernel
    def price(spot, strike, years, call, put):
        for i in prange(len(spot)):
            s, k, t = spot[i], strike[i], years[i]
            spread = f32(volatility) * math.sqrt(t)
            d1 = (math.log(s / k) + f32(rate + 0.5 * volatility**2) * t) / spread
            discounted = k * math.exp(f32(-rate) * t)
            value = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
            call[i] = value
            put[i] = value - s + discounted

    call, put = np.zeros_like(spot), np.zeros_like(spot)
    return Case(lambda: price(spot, strike, years, call, put), lambda: [call, put])


@func
def scene_distance(x, y, z):
    ripple = f32(0.06) * math.sin(f32(7) * x) * math.sin(f32(7) * y) * math.sin(f32(7) * z)
    ball = math.sqrt(x * x + y * y + z * z) - f32(1) + ripple
    radial = math.sqrt(x * x + z * z) - f32(1.5)
    ring = math.sqrt(radial * radial + y * y) - f32(0.15)
    return min(ball, ring, y + f32(1.1))


@func
def shade(x, y, z, distance):
    nx = scene_distance(x + f32(0.01), y, z) - distance
    ny = scene_distance(x, y + f32(0.01), z) - distance
    nz = scene_distance(x, y, z + f32(0.01)) - distance
    lit = (f32(0.48) * nx + f32(0.8) * ny + f32(0.36) * nz) / math.sqrt(nx * nx + ny * ny + nz * nz)
    return f32(0.1) + f32(0.9) * max(lit, f32(0))


def sdf(size, max_steps):
    @kernel
    def render(image):
        for row in prange(size):
            v = f32(0.3) - (f32(row) + f32(0.5)) / f32(size)
            for column in range(size):
                u = (f32(column) + f32(0.5)) / f32(size) - f32(0.5)
                scale = f32(1) / math.sqrt(u * u + v * v + f32(1))
                rx, ry, rz = u * scale, v * scale, -scale
                t = brightness = f32(0)
                for _ in range(max_steps):
                    x, y, z = t * rx, f32(0.8) + t * ry, f32(4) + t * rz
                    distance = scene_distance(x, y, z)
                    if distance < f32(1e-3):
                        brightness = shade(x, y, z, distance)
                        break
                    t += distance
                    if t > f32(20):
                        break
                image[row, column] = brightness

    image = np.zeros((size, size), np.float32)
    return Case(in_chunks(render, image), lambda: [image])


@func
def cross(a, b):
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@func
def average(a, b, scale):
    half = f32(0.5)
    return half * a[0] + scale * b[0], half * a[1] + scale * b[1], half * a[2] + scale * b[2]


def polar(matrices, iterations):
    @kernel
    def decompose(m, r):
        for i in prange(len(m)):
            a = m[i, 0, 0], m[i, 0, 1], m[i, 0, 2]
            b = m[i, 1, 0], m[i, 1, 1], m[i, 1, 2]
            c = m[i, 2, 0], m[i, 2, 1], m[i, 2, 2]
            for _ in range(iterations):
                bc, ca, ab = cross(b, c), cross(c, a), cross(a, b)
                scale = f32(0.5) / (a[0] * bc[0] + a[1] * bc[1] + a[2] * bc[2])
                a, b, c = average(a, bc, scale), average(b, ca, scale), average(c, ab, scale)
            r[i, 0, 0], r[i, 0, 1], r[i, 0, 2] = a
            r[i, 1, 0], r[i, 1, 1], r[i, 1, 2] = b
            r[i, 2, 0], r[i, 2, 1], r[i, 2, 2] = c

    rotation = np.zeros_like(matrices)
    return Case(lambda: decompose(matrices, rotation), lambda: [rotation])


@func
def spline(scaled):
    """Return the first of a particle's three nodes on one axis, its offset and their weights."""
    base = np.int32(scaled - f32(0.5))
    f = scaled - f32(base)
    a, b, c = f32(1.5) - f, f - f32(1), f - f32(0.5)
    return base, f, (f32(0.5) * a * a, f32(0.75) - b * b, f32(0.5) * c * c)


def mpm(position, velocity, affine, volume_ratio, cells, dt, stiffness, gravity):
    threads = numba.get_num_threads()

    @kernel
    def transfer(x, v, c, ratio, private, grid_v, new_v, new_c):
        n = len(x)
        dx = f32(1 / cells)
        for thread in prange(threads):
            grid = private[thread]
            grid[:] = 0
            for particle in range(np.int64(thread) * n // threads, (thread + 1) * n // threads):
                p = u32(particle)
                bx, fx, wx = spline(x[p, 0] * f32(cells))
                by, fy, wy = spline(x[p, 1] * f32(cells))
                stress = f32(-4 * dt * stiffness * cells**2) * (ratio[p] - f32(1))
                xx, xy, yx, yy = c[p, 0, 0] + stress, c[p, 0, 1], c[p, 1, 0], c[p, 1, 1] + stress
                vx, vy = v[p, 0], v[p, 1]
                for i in range(3):
                    for j in range(3):
                        ox, oy = (f32(i) - fx) * dx, (f32(j) - fy) * dx
                        weight = wx[i] * wy[j]
                        gi, gj = u32(bx + i), u32(by + j)
                        grid[gi, gj, 0] += weight * (vx + xx * ox + xy * oy)
                        grid[gi, gj, 1] += weight * (vy + yx * ox + yy * oy)
                        grid[gi, gj, 2] += weight
        for row in prange(cells):
            for column in range(cells):
                mx = my = mass = f32(0)
                for copy in range(threads):
                    mx += private[copy, row, column, 0]
                    my += private[copy, row, column, 1]
                    mass += private[copy, row, column, 2]
                if mass > f32(0):
                    mx, my = mx / mass, my / mass - f32(dt * gravity)
                grid_v[row, column, 0], grid_v[row, column, 1] = mx, my
        for q in prange(n):
            bx, fx, wx = spline(x[q, 0] * f32(cells))
            by, fy, wy = spline(x[q, 1] * f32(cells))
            vx = vy = xx = xy = yx = yy = f32(0)
            for i in range(3):
                for j in range(3):
                    ox, oy = f32(i) - fx, f32(j) - fy
                    gi, gj = u32(bx + i), u32(by + j)
                    sx, sy = wx[i] * wy[j] * grid_v[gi, gj, 0], wx[i] * wy[j] * grid_v[gi, gj, 1]
                    vx, vy = vx + sx, vy + sy
                    xx, xy, yx, yy = xx + sx * ox, xy + sx * oy, yx + sy * ox, yy + sy * oy
            scale = f32(4 * cells)
            new_v[q, 0], new_v[q, 1] = vx, vy
            new_c[q, 0, 0], new_c[q, 0, 1] = scale * xx, scale * xy
            new_c[q, 1, 0], new_c[q, 1, 1] = scale * yx, scale * yy

    private = np.zeros((threads, cells, cells, 3), np.float32)
    grid_v = np.zeros((cells, cells, 2), np.float32)
    new_v, new_c = np.zeros_like(velocity), np.zeros_like(affine)
    return Case(
        lambda: transfer(position, velocity, affine, volume_ratio, private, grid_v, new_v, new_c),
        lambda: [new_v, new_c],
    )


def histogram(values, bins):
    threads = numba.get_num_threads()

    @kernel
    def count(values, counts):
        n = len(values)
        # The padding keeps the copies of two threads off one cache line.
        private = np.zeros((threads, bins + 32), np.int32)
        for thread in prange(threads):
            for value in values[np.int64(thread) * n // threads : (thread + 1) * n // threads]:
                private[thread, u32(value * f32(bins))] += 1
        for b in range(bins):
            counts[b] = 0
            for copy in range(threads):
                counts[b] += private[copy, b]

    counts = np.zeros(bins, np.int32)
    return Case(lambda: count(values, counts), lambda: [counts])


def saxpy(a, x, y):
    @kernel
    def add_scaled(a, x, y):
        for i in prange(len(x)):
            y[i] = f32(a) * x[i] + y[i]

    return Case(lambda: add_scaled(a, x, y), lambda: [y])


def dot(x, y):
    @kernel
    def inner(x, y):
        total = f32(0)
        for i in prange(len(x)):
            total += x[i] * y[i]
        return total

    return Case(lambda: inner(x, y), lambda: [inner(x, y)])


def jacobi(grid):
    @kernel
    def relax(u, relaxed):
        rows, columns = u.shape
        for i in prange(1, rows - 1):
            above, row, below, out = u[i - 1], u[i], u[i + 1], relaxed[i]
            for j in range(columns - 2):
                out[j + 1] = f32(0.25) * (above[j + 1] + below[j + 1] + row[j] + row[j + 2])

    relaxed = np.zeros_like(grid)
    return Case(lambda: relax(grid, relaxed), lambda: [relaxed])


def spmv(row_start, columns, entries, x):
    @kernel
    def multiply(row_start, columns, entries, x, y):
        for row in prange(len(y)):
            total = f32(0)
            for k in range(u32(row_start[row]), u32(row_start[row + 1])):
                total += entries[k] * x[u32(columns[k])]
            y[row] = total

    y = np.zeros_like(x)
    return Case(lambda: multiply(row_start, columns, entries, x, y), lambda: [y])


def small_calls(a, x, y, calls, jit=kernel):
    @jit
    def add_scaled(a, x, y, out):
        for i in prange(len(x)):
            out[i] = f32(a) * x[i] + y[i]

    out = np.zeros_like(x)

    def run():
        for _ in range(calls):
            add_scaled(a, x, y, out)

    return Case(run, lambda: [out])


def small_calls_serial(a, x, y, calls):
    return small_calls(a, x, y, calls, jit=numba.njit(fastmath=True))
