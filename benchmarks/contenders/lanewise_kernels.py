"""The one source that Lanewise, Quadrants and Taichi all run.

As is usual in this language, images and simulation state live in fields, and bulk data arrives as
NumPy arrays, or on a GPU as ndarrays.
"""

import dataclasses
import functools

import numpy as np

import lanewise as lw

from . import Case

Floats = lw.types.ndarray(lw.f32, 1)
Ints = lw.types.ndarray(lw.i32, 1)
vec2 = lw.types.vector(2, lw.f32)
vec3 = lw.types.vector(3, lw.f32)
mat2 = lw.types.matrix(2, 2, lw.f32)
mat3 = lw.types.matrix(3, 3, lw.f32)


def start(threads, cache):
    lw.init(arch=lw.cpu, cpu_max_num_threads=threads, offline_cache=False)


def start_on_gpu():
    lw.init(arch=lw.cuda, enable_fallback=False, offline_cache=False)


def is_on_gpu():
    return lw.cfg.arch == lw.cuda


def launch(kernel, *args):
    def run():
        kernel(*args)
        lw.sync()

    return functools.partial(kernel, *args) if is_on_gpu() else run


def resident(array):
    """Return a NumPy array's data where kernels use it in place."""
    if not is_on_gpu():
        return array
    copy = lw.ndarray(lw.f32 if array.dtype == np.float32 else lw.i32, array.shape)
    copy.from_numpy(array)
    return copy


def on_host(*arrays):
    return lambda: [array.to_numpy() if is_on_gpu() else array for array in arrays]


def field_of(dtype, array, ndim=1):
    field = lw.field(dtype, shape=array.shape[:ndim])
    field.from_numpy(array)
    return field


def mandelbrot(width, height, max_steps):
    image = lw.field(lw.i32, shape=(height, width))

    @lw.kernel
    def escape_times():
        for row, column in image:
            c = vec2(-2.0 + 3.0 * column / width, -1.0 + 2.0 * row / height)
            z = vec2(0.0, 0.0)
            steps = 0
            while steps < max_steps and z.norm_sqr() <= 4.0:
                z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c
                steps += 1
            image[row, column] = steps

    return Case(launch(escape_times), lambda: [image.to_numpy()])


def nbody(position, softening):
    n = len(position)
    x = field_of(vec3, position)
    force = lw.field(vec3, shape=n)

    @lw.kernel
    def attract():
        for i in x:
            here = x[i]
            total = vec3(0.0)
            for j in range(n):
                offset = x[j] - here
                inverse = lw.rsqrt(offset.norm_sqr() + softening)
                total += offset * (inverse * inverse * inverse)
            force[i] = total

    return Case(launch(attract), lambda: [force.to_numpy()])


@lw.func
def normal_cdf(d):
    k = 1.0 / (1.0 + 0.2316419 * abs(d))
    series = 1.781477937 + k * (-1.821255978 + k * 1.330274429)
    series = k * (0.31938153 + k * (-0.356563782 + k * series))
    tail = 0.3989422804 * lw.exp(-0.5 * d * d) * series
    return 1.0 - tail if d > 0.0 else tail


def black_scholes(spot, strike, years, rate, volatility):
    @lw.kernel
    def price(spot: Floats, strike: Floats, years: Floats, call: Floats, put: Floats):
        for i in spot:
            s, k, t = spot[i], strike[i], years[i]
            spread = volatility * lw.sqrt(t)
            d1 = (lw.log(s / k) + (rate + 0.5 * volatility**2) * t) / spread
            discounted = k * lw.exp(-rate * t)
            value = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
            call[i] = value
            put[i] = value - s + discounted

    call, put = resident(np.zeros_like(spot)), resident(np.zeros_like(spot))
    return Case(launch(price, *map(resident, (spot, strike, years)), call, put), on_host(call, put))


@lw.func
def scene_distance(p):
    ripple = 0.06 * lw.sin(7.0 * p.x) * lw.sin(7.0 * p.y) * lw.sin(7.0 * p.z)
    ball = p.norm() - 1.0 + ripple
    ring = vec2(p.xz.norm() - 1.5, p.y).norm() - 0.15
    return min(ball, ring, p.y + 1.1)


@lw.func
def shade(p, distance):
    ahead = vec3(
        scene_distance(p + vec3(0.01, 0.0, 0.0)),
        scene_distance(p + vec3(0.0, 0.01, 0.0)),
        scene_distance(p + vec3(0.0, 0.0, 0.01)),
    )
    normal = (ahead - distance).normalized()
    return 0.1 + 0.9 * max(normal.dot(vec3(0.48, 0.8, 0.36)), 0.0)


def sdf(size, max_steps):
    image = lw.field(lw.f32, shape=(size, size))

    @lw.kernel
    def render():
        for row, column in image:
            eye = vec3(0.0, 0.8, 4.0)
            ray = vec3((column + 0.5) / size - 0.5, 0.3 - (row + 0.5) / size, -1.0).normalized()
            t = 0.0
            distance = 0.0
            for _ in range(max_steps):
                distance = scene_distance(eye + t * ray)
                if distance < 1e-3 or t + distance > 20.0:
                    break
                t += distance
            brightness = 0.0
            if distance < 1e-3:
                brightness = shade(eye + t * ray, distance)
            image[row, column] = brightness

    return Case(launch(render), lambda: [image.to_numpy()])


def polar(matrices, iterations):
    source = field_of(mat3, matrices)
    rotation = lw.field(mat3, shape=len(matrices))

    @lw.kernel
    def decompose():
        for i in source:
            r = source[i]
            for _ in range(iterations):
                r = 0.5 * (r + r.inverse().transpose())
            rotation[i] = r

    return Case(launch(decompose), lambda: [rotation.to_numpy()])


def mpm(position, velocity, affine, volume_ratio, cells, dt, stiffness, gravity):
    x = field_of(vec2, position)
    v = field_of(vec2, velocity)
    c = field_of(mat2, affine)
    ratio = field_of(lw.f32, volume_ratio)
    new_v = lw.field(vec2, shape=x.shape)
    new_c = lw.field(mat2, shape=x.shape)
    grid_v = lw.field(vec2, shape=(cells, cells))
    grid_mass = lw.field(lw.f32, shape=(cells, cells))
    dx = 1.0 / cells

    @lw.kernel
    def transfer():
        for i, j in grid_mass:
            grid_v[i, j] = vec2(0.0)
            grid_mass[i, j] = 0.0
        for p in x:
            base = int(x[p] * cells - 0.5)
            f = x[p] * cells - base
            w = [0.5 * (1.5 - f) ** 2, 0.75 - (f - 1.0) ** 2, 0.5 * (f - 0.5) ** 2]
            stress = -4.0 * dt * stiffness * cells**2 * (ratio[p] - 1.0)
            spread = c[p] + stress * lw.Matrix.identity(lw.f32, 2)
            for i, j in lw.static(lw.ndrange(3, 3)):
                node = lw.Vector([i, j])
                weight = w[i].x * w[j].y
                grid_v[base + node] += weight * (v[p] + spread @ ((node - f) * dx))
                grid_mass[base + node] += weight
        for i, j in grid_mass:
            if grid_mass[i, j] > 0.0:
                grid_v[i, j] = grid_v[i, j] / grid_mass[i, j] - vec2(0.0, dt * gravity)
        for p in x:
            base = int(x[p] * cells - 0.5)
            f = x[p] * cells - base
            w = [0.5 * (1.5 - f) ** 2, 0.75 - (f - 1.0) ** 2, 0.5 * (f - 0.5) ** 2]
            mean = vec2(0.0)
            gradient = mat2(0.0)
            for i, j in lw.static(lw.ndrange(3, 3)):
                node = lw.Vector([i, j])
                share = w[i].x * w[j].y * grid_v[base + node]
                mean += share
                gradient += 4.0 * cells * share.outer_product(node - f)
            new_v[p] = mean
            new_c[p] = gradient

    return Case(launch(transfer), lambda: [new_v.to_numpy(), new_c.to_numpy()])


def histogram(values, bins):
    @lw.kernel
    def count(values: Floats, counts: Ints):
        for b in counts:
            counts[b] = 0
        for i in values:
            counts[int(values[i] * bins)] += 1

    counts = resident(np.zeros(bins, np.int32))
    return Case(launch(count, resident(values), counts), on_host(counts))


def saxpy(a, x, y):
    @lw.kernel
    def add_scaled(a: lw.f32, x: Floats, y: Floats):
        for i in x:
            y[i] = a * x[i] + y[i]

    x, y = resident(x), resident(y)
    return Case(launch(add_scaled, a, x, y), on_host(y))


def dot(x, y):
    @lw.kernel
    def inner(x: Floats, y: Floats) -> lw.f32:
        total = 0.0
        for i in x:
            total += x[i] * y[i]
        return total

    x, y = resident(x), resident(y)
    return Case(launch(inner, x, y), lambda: [inner(x, y)])


def jacobi(grid):
    n = len(grid)
    u = field_of(lw.f32, grid, ndim=2)
    relaxed = lw.field(lw.f32, shape=(n, n))

    @lw.kernel
    def relax():
        for i, j in lw.ndrange((1, n - 1), (1, n - 1)):
            relaxed[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])

    return Case(launch(relax), lambda: [relaxed.to_numpy()])


def spmv(row_start, columns, entries, x):
    @lw.kernel
    def multiply(row_start: Ints, columns: Ints, entries: Floats, x: Floats, y: Floats):
        for row in y:
            total = 0.0
            for k in range(row_start[row], row_start[row + 1]):
                total += entries[k] * x[columns[k]]
            y[row] = total

    y = resident(np.zeros_like(x))
    return Case(launch(multiply, *map(resident, (row_start, columns, entries, x)), y), on_host(y))


def small_calls(a, x, y, calls):
    @lw.kernel
    def add_scaled(a: lw.f32, x: Floats, y: Floats, out: Floats):
        for i in x:
            out[i] = a * x[i] + y[i]

    out = np.zeros_like(x)

    def run():
        for _ in range(calls):
            add_scaled(a, x, y, out)
        lw.sync()

    return Case(run, lambda: [out])


def many_arrays(values, calls):
    """Every one of the 5 x 5 x 10 arrays is read, so none can be left out of the call."""

    def frozen(name, members, kind):
        return dataclasses.make_dataclass(name, [(m, kind) for m in members], frozen=True)

    Leaf = frozen("Leaf", "abcdefghij", Floats)
    Branch = frozen("Branch", "abcde", Leaf)
    Tree = frozen("Tree", "abcde", Branch)

    @lw.func
    def leaf(x: Leaf):
        half = x.a[0] + x.b[0] + x.c[0] + x.d[0] + x.e[0]
        return half + x.f[0] + x.g[0] + x.h[0] + x.i[0] + x.j[0]

    @lw.func
    def branch(x: Branch):
        return leaf(x.a) + leaf(x.b) + leaf(x.c) + leaf(x.d) + leaf(x.e)

    @lw.kernel
    def add_up(x: Tree, out: Floats):
        out[0] = branch(x.a) + branch(x.b) + branch(x.c) + branch(x.d) + branch(x.e)

    def build(part):
        if part.ndim > 1:
            return (Leaf, Branch, Tree)[part.ndim - 2](*map(build, part))
        array = lw.ndarray(lw.f32, part.shape)
        array.from_numpy(part)
        return array

    tree, out = build(values), lw.ndarray(lw.f32, 1)

    def run():
        for _ in range(calls):
            add_up(tree, out)
        lw.sync()

    return Case(run, lambda: [out.to_numpy()])
