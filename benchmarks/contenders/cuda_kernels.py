"""Launches the CUDA C++ of cuda_kernels.cu through CuPy."""

import functools
import math
from pathlib import Path

import cupy
import numpy as np

from . import Case

SOURCE = Path(__file__).with_suffix(".cu")
# As in Lanewise, division and roots are approximate, and `sin`, `exp` and `log` are not. Unlike
# Lanewise, CuPy always flushes denormals.
OPTIONS = ("--std=c++17", "--prec-div=false", "--prec-sqrt=false")
# These three are those of the source.
BLOCK = 256
TILE = 128
THREADS_PER_ROW = 8


def start(threads, cache):
    pass


@functools.cache
def module():
    return cupy.RawModule(code=SOURCE.read_text(), options=OPTIONS)


def kernel(name, threads, block, *arguments):
    """Return a function that queues a kernel. `threads` and `block` have one or two axes."""
    grid = tuple(math.ceil(n / size) for n, size in zip(threads, block, strict=True))
    # CuPy would pass Python's numbers as 64 bits.
    narrow = {int: np.int32, float: np.float32}
    arguments = tuple(narrow[type(a)](a) if type(a) in narrow else a for a in arguments)
    return functools.partial(module().get_function(name), grid, block, arguments)


def linear(name, threads, *arguments):
    return kernel(name, (threads,), (BLOCK,), *arguments)


def striding(name, *arguments):
    """Launch as many threads as a card can hold at once."""
    return linear(name, 2048 * cupy.cuda.Device().attributes["MultiProcessorCount"], *arguments)


def zeros(shape, dtype=np.float32):
    return cupy.asarray(np.zeros(shape, dtype))


def quads(array):
    assert len(array) % 4 == 0
    return len(array) // 4


def case(steps, *outputs):
    def run():
        for step in steps:
            step()

    return Case(run, lambda: [output.get() for output in outputs])


def mandelbrot(width, height, max_steps):
    image = zeros((height, width), np.int32)
    step = kernel("mandelbrot", (width, height), (8, 16), image, width, height, max_steps)
    return case([step], image)


def nbody(position, softening):
    n, force = len(position), zeros(position.shape)
    step = kernel("nbody", (n,), (TILE,), cupy.asarray(position), force, n, softening)
    return case([step], force)


def black_scholes(spot, strike, years, rate, volatility):
    n = len(spot)
    inputs, outputs = map(cupy.asarray, (spot, strike, years)), (zeros(n), zeros(n))
    return case([linear("black_scholes", n, *inputs, *outputs, n, rate, volatility)], *outputs)


def sdf(size, max_steps):
    image = zeros((size, size))
    return case([kernel("sdf", (size, size), (8, 16), image, size, max_steps)], image)


def polar(matrices, iterations):
    n, rotation = len(matrices), zeros(matrices.shape)
    step = kernel("polar", (n,), (TILE,), cupy.asarray(matrices), rotation, n, iterations)
    return case([step], rotation)


def mpm(position, velocity, affine, volume_ratio, cells, dt, stiffness, gravity):
    n, nodes = len(position), cells**2
    x, v, c, ratio = map(cupy.asarray, (position, velocity, affine, volume_ratio))
    grid_v, grid_mass = zeros((nodes, 2)), zeros(nodes)
    new_v, new_c = zeros(velocity.shape), zeros(affine.shape)
    stress_scale = -4.0 * dt * stiffness * cells**2
    steps = [
        linear("mpm_clear", nodes, grid_v, grid_mass, nodes),
        linear("mpm_scatter", n, x, v, c, ratio, grid_v, grid_mass, n, cells, stress_scale),
        linear("mpm_update", nodes, grid_v, grid_mass, nodes, dt * gravity),
        linear("mpm_gather", n, x, grid_v, new_v, new_c, n, cells),
    ]
    return case(steps, new_v, new_c)


def histogram(values, bins):
    assert bins <= BLOCK
    counts = zeros(bins, np.int32)
    count = striding("histogram", cupy.asarray(values), counts, quads(values), bins)
    return case([lambda: counts.fill(0), count], counts)


def saxpy(a, x, y):
    out = cupy.asarray(y)
    return case([linear("saxpy", quads(x), a, cupy.asarray(x), out, quads(x))], out)


def dot(x, y):
    total = zeros(())
    add_up = striding("dot", cupy.asarray(x), cupy.asarray(y), total, quads(x))
    # Every contender brings the number to the host.
    return case([lambda: total.fill(0), add_up, total.get], total)


def jacobi(grid):
    relaxed = zeros(grid.shape)
    step = kernel("jacobi", grid.shape, (64, 4), cupy.asarray(grid), relaxed, len(grid))
    return case([step], relaxed)


def spmv(row_start, columns, entries, x):
    rows, y = len(x), zeros(len(x))
    inputs = map(cupy.asarray, (row_start, columns, entries, x))
    return case([linear("spmv", rows * THREADS_PER_ROW, *inputs, y, rows)], y)
