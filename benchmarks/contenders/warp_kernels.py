"""The workloads in Warp, whose CPU device runs a launch on one thread.

`float(...)` and `int(...)` declare the variables that a loop changes.
"""

# ruff: noqa: UP018

import numpy as np
import warp as wp

from . import Case

Floats = wp.array(dtype=float)
Ints = wp.array(dtype=int)
Floats2 = wp.array2d(dtype=float)
Ints2 = wp.array2d(dtype=int)
Vec2s = wp.array(dtype=wp.vec2)
Vec2s2 = wp.array2d(dtype=wp.vec2)
Vec3s = wp.array(dtype=wp.vec3)
Mat22s = wp.array(dtype=wp.mat22)
Mat33s = wp.array(dtype=wp.mat33)

# A module is compiled whole, so each kernel gets one of its own.
kernel = wp.kernel(module="unique", enable_backward=False, module_options={"fast_math": True})


def start(threads, cache):
    wp.config.kernel_cache_dir = cache
    wp.init()
    wp.set_device("cpu")


def view(array, dtype=None):
    dtype = dtype or wp.dtype_from_numpy(array.dtype)
    return wp.array(array, dtype=dtype, device="cpu", copy=False)


def launch(function, dim, *args):
    return lambda: wp.launch(function, dim, args)


def mandelbrot(width, height, max_steps):
    @kernel
    def escape_times(image: Ints2):
        row, column = wp.tid()
        cx = -2.0 + 3.0 * float(column) / float(width)
        cy = -1.0 + 2.0 * float(row) / float(height)
        z = wp.vec2(0.0, 0.0)
        steps = int(0)
        while steps < max_steps and wp.length_sq(z) <= 4.0:
            z = wp.vec2(z[0] * z[0] - z[1] * z[1] + cx, 2.0 * z[0] * z[1] + cy)
            steps += 1
        image[row, column] = steps

    image = np.zeros((height, width), np.int32)
    return Case(launch(escape_times, image.shape, view(image)), lambda: [image])


def nbody(position, softening):
    @kernel
    def attract(x: Vec3s, force: Vec3s):
        i = wp.tid()
        here = x[i]
        total = wp.vec3(0.0)
        for j in range(x.shape[0]):
            offset = x[j] - here
            inverse = 1.0 / wp.sqrt(wp.length_sq(offset) + softening)
            total += offset * (inverse * inverse * inverse)
        force[i] = total

    force = np.zeros_like(position)
    run = launch(attract, len(position), view(position, wp.vec3), view(force, wp.vec3))
    return Case(run, lambda: [force])


@wp.func
def normal_cdf(d: float):
    k = 1.0 / (1.0 + 0.2316419 * wp.abs(d))
    series = 1.781477937 + k * (-1.821255978 + k * 1.330274429)
    series = k * (0.31938153 + k * (-0.356563782 + k * series))
    tail = 0.3989422804 * wp.exp(-0.5 * d * d) * series
    return wp.where(d > 0.0, 1.0 - tail, tail)


def black_scholes(spot, strike, years, rate, volatility):
    @kernel
    def price(spot: Floats, strike: Floats, years: Floats, call: Floats, put: Floats):
        i = wp.tid()
        s, k, t = spot[i], strike[i], years[i]
        spread = volatility * wp.sqrt(t)
        d1 = (wp.log(s / k) + (rate + 0.5 * volatility * volatility) * t) / spread
        discounted = k * wp.exp(-rate * t)
        value = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
        call[i] = value
        put[i] = value - s + discounted

    call, put = np.zeros_like(spot), np.zeros_like(spot)
    run = launch(price, len(spot), *map(view, (spot, strike, years, call, put)))
    return Case(run, lambda: [call, put])


@wp.func
def scene_distance(p: wp.vec3):
    ripple = 0.06 * wp.sin(7.0 * p[0]) * wp.sin(7.0 * p[1]) * wp.sin(7.0 * p[2])
    ball = wp.length(p) - 1.0 + ripple
    ring = wp.length(wp.vec2(wp.length(wp.vec2(p[0], p[2])) - 1.5, p[1])) - 0.15
    return wp.min(wp.min(ball, ring), p[1] + 1.1)


@wp.func
def shade(p: wp.vec3, distance: float):
    slope = wp.vec3(
        scene_distance(p + wp.vec3(0.01, 0.0, 0.0)) - distance,
        scene_distance(p + wp.vec3(0.0, 0.01, 0.0)) - distance,
        scene_distance(p + wp.vec3(0.0, 0.0, 0.01)) - distance,
    )
    return 0.1 + 0.9 * wp.max(wp.dot(wp.normalize(slope), wp.vec3(0.48, 0.8, 0.36)), 0.0)


def sdf(size, max_steps):
    @kernel
    def render(image: Floats2):
        row, column = wp.tid()
        u = (float(column) + 0.5) / float(size) - 0.5
        v = 0.3 - (float(row) + 0.5) / float(size)
        ray = wp.normalize(wp.vec3(u, v, -1.0))
        t = float(0.0)
        brightness = float(0.0)
        for _ in range(max_steps):
            p = wp.vec3(0.0, 0.8, 4.0) + t * ray
            distance = scene_distance(p)
            if distance < 1e-3:
                brightness = shade(p, distance)
                break
            t += distance
            if t > 20.0:
                break
        image[row, column] = brightness

    image = np.zeros((size, size), np.float32)
    return Case(launch(render, image.shape, view(image)), lambda: [image])


def polar(matrices, iterations):
    @kernel
    def decompose(source: Mat33s, rotation: Mat33s):
        i = wp.tid()
        r = source[i]
        for _ in range(iterations):
            r = 0.5 * (r + wp.transpose(wp.inverse(r)))
        rotation[i] = r

    rotation = np.zeros_like(matrices)
    run = launch(decompose, len(matrices), view(matrices, wp.mat33), view(rotation, wp.mat33))
    return Case(run, lambda: [rotation])


@wp.func
def spline(f: float):
    a, b, c = 1.5 - f, f - 1.0, f - 0.5
    return wp.vec3(0.5 * a * a, 0.75 - b * b, 0.5 * c * c)


def mpm(position, velocity, affine, volume_ratio, cells, dt, stiffness, gravity):
    scale = float(cells)

    @kernel
    def scatter(x: Vec2s, v: Vec2s, c: Mat22s, ratio: Floats, grid_v: Vec2s2, mass: Floats2):
        p = wp.tid()
        scaled = x[p] * scale
        bx, by = int(scaled[0] - 0.5), int(scaled[1] - 0.5)
        f = scaled - wp.vec2(float(bx), float(by))
        wx, wy = spline(f[0]), spline(f[1])
        stress = -4.0 * dt * stiffness * scale * scale * (ratio[p] - 1.0)
        spread = (c[p] + wp.mat22(stress, 0.0, 0.0, stress)) * (1.0 / scale)
        own = v[p]
        for i in range(3):
            for j in range(3):
                weight = wx[i] * wy[j]
                carried = own + spread @ (wp.vec2(float(i), float(j)) - f)
                wp.atomic_add(grid_v, bx + i, by + j, weight * carried)
                wp.atomic_add(mass, bx + i, by + j, weight)

    @kernel
    def update(grid_v: Vec2s2, mass: Floats2):
        i, j = wp.tid()
        if mass[i, j] > 0.0:
            grid_v[i, j] = grid_v[i, j] / mass[i, j] - wp.vec2(0.0, dt * gravity)

    @kernel
    def gather(x: Vec2s, grid_v: Vec2s2, new_v: Vec2s, new_c: Mat22s):
        p = wp.tid()
        scaled = x[p] * scale
        bx, by = int(scaled[0] - 0.5), int(scaled[1] - 0.5)
        f = scaled - wp.vec2(float(bx), float(by))
        wx, wy = spline(f[0]), spline(f[1])
        mean = wp.vec2(0.0)
        gradient = wp.mat22(0.0)
        for i in range(3):
            for j in range(3):
                share = wx[i] * wy[j] * grid_v[bx + i, by + j]
                mean += share
                gradient += wp.outer(share, wp.vec2(float(i), float(j)) - f)
        new_v[p] = mean
        new_c[p] = 4.0 * scale * gradient

    x, v, c = view(position, wp.vec2), view(velocity, wp.vec2), view(affine, wp.mat22)
    ratio, new_v, new_c = view(volume_ratio), wp.zeros_like(v), wp.zeros_like(c)
    grid_v, mass = wp.zeros((cells, cells), wp.vec2), wp.zeros((cells, cells), float)

    def run():
        grid_v.zero_()
        mass.zero_()
        wp.launch(scatter, len(x), (x, v, c, ratio, grid_v, mass))
        wp.launch(update, mass.shape, (grid_v, mass))
        wp.launch(gather, len(x), (x, grid_v, new_v, new_c))

    return Case(run, lambda: [new_v.numpy(), new_c.numpy()])


def histogram(values, bins):
    @kernel
    def count(values: Floats, counts: Ints):
        wp.atomic_add(counts, int(values[wp.tid()] * float(bins)), 1)

    source, counts = view(values), wp.zeros(bins, int)

    def run():
        counts.zero_()
        wp.launch(count, len(source), (source, counts))

    return Case(run, lambda: [counts.numpy()])


def saxpy(a, x, y):
    @kernel
    def add_scaled(a: float, x: Floats, y: Floats):
        i = wp.tid()
        y[i] = a * x[i] + y[i]

    return Case(launch(add_scaled, len(x), a, view(x), view(y)), lambda: [y])


def dot(x, y):
    block = 4096

    @kernel
    def inner(x: Floats, y: Floats, total: Floats):
        first = wp.tid() * block
        partial = float(0.0)
        for i in range(first, wp.min(first + block, x.shape[0])):
            partial += x[i] * y[i]
        wp.atomic_add(total, 0, partial)

    args = view(x), view(y), (total := wp.zeros(1, float))

    def run():
        total.zero_()
        wp.launch(inner, (len(x) + block - 1) // block, args)

    return Case(run, lambda: [total.numpy()[0]])


def jacobi(grid):
    @kernel
    def relax(u: Floats2, relaxed: Floats2):
        i = wp.tid() + 1
        for j in range(1, u.shape[1] - 1):
            relaxed[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])

    relaxed = np.zeros_like(grid)
    return Case(launch(relax, len(grid) - 2, view(grid), view(relaxed)), lambda: [relaxed])


def spmv(row_start, columns, entries, x):
    @kernel
    def multiply(row_start: Ints, columns: Ints, entries: Floats, x: Floats, y: Floats):
        row = wp.tid()
        total = float(0.0)
        for k in range(row_start[row], row_start[row + 1]):
            total += entries[k] * x[columns[k]]
        y[row] = total

    y = np.zeros_like(x)
    return Case(
        launch(multiply, len(y), *map(view, (row_start, columns, entries, x, y))), lambda: [y]
    )


def small_calls(a, x, y, calls):
    @kernel
    def add_scaled(a: float, x: Floats, y: Floats, out: Floats):
        i = wp.tid()
        out[i] = a * x[i] + y[i]

    out = np.zeros_like(x)
    # Warp also takes NumPy arrays, but would wrap them anew in each call.
    n, args = len(x), (a, view(x), view(y), view(out))

    def run():
        for _ in range(calls):
            wp.launch(add_scaled, n, args)

    return Case(run, lambda: [out])
