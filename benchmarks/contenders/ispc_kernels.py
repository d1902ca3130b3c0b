"""Compiles ispc_kernels.ispc for this processor, and calls it through ctypes."""

import ctypes
import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from . import Case

SOURCE = Path(__file__).with_suffix(".ispc")
TASK_SYSTEM = SOURCE.with_name("ispc_tasks.c")
# Where tools/system_packages.sh puts it.
INSTALLED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lanewise-dev/ispc")
# The other contenders have their fast math on too.
OPTIONS = ("-O3", "--target=host", "--opt=fast-math", "--pic", "--wno-perf")


def output_of(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr)
    return result.stdout


def ispc(*arguments):
    return output_of(INSTALLED / "bin/ispc" if INSTALLED.exists() else "ispc", *arguments)


def version():
    return re.search(r"\d+\.\d+\.\d+", ispc("--version"))[0]


def start(threads, cache):
    """OpenMP finds the number of threads in the environment."""


@functools.cache
def library():
    with tempfile.TemporaryDirectory() as folder:
        code, shared = Path(folder, "kernels.o"), Path(folder, "kernels.so")
        ispc(*OPTIONS, SOURCE, "-o", code)
        output_of("cc", "-O2", "-fopenmp", "-fPIC", "-shared", TASK_SYSTEM, code, "-o", shared)
        return ctypes.CDLL(str(shared))


def case(name, arguments, outputs):
    def as_c(argument):
        if isinstance(argument, np.ndarray):
            return argument.ctypes.data_as(ctypes.c_void_p)  # It keeps the array alive.
        return ctypes.c_float(argument) if isinstance(argument, float) else argument

    return Case(functools.partial(getattr(library(), name), *map(as_c, arguments)), lambda: outputs)


def zeros(*shape):
    return np.zeros(shape, np.float32)


def mandelbrot(width, height, max_steps):
    image = np.zeros((height, width), np.int32)
    return case("mandelbrot", (image, width, height, max_steps), [image])


def nbody(position, softening):
    force = np.zeros_like(position)
    return case("nbody", (position, force, len(position), softening), [force])


def black_scholes(spot, strike, years, rate, volatility):
    prices = [np.zeros_like(spot), np.zeros_like(spot)]
    arguments = spot, strike, years, *prices, len(spot), rate, volatility
    return case("black_scholes", arguments, prices)


def sdf(size, max_steps):
    image = zeros(size, size)
    return case("sdf", (image, size, max_steps), [image])


def polar(matrices, iterations):
    rotation = np.zeros_like(matrices)
    return case("polar", (matrices, rotation, len(matrices), iterations), [rotation])


def mpm(position, velocity, affine, volume_ratio, cells, dt, stiffness, gravity):
    grids = zeros(cells, cells, 2), zeros(cells, cells)
    outputs = [np.zeros_like(velocity), np.zeros_like(affine)]
    numbers = len(position), cells, -4.0 * dt * stiffness * cells**2, dt * gravity
    arguments = position, velocity, affine, volume_ratio, *grids, *outputs, *numbers
    return case("mpm", arguments, outputs)


def histogram(values, bins):
    counts = np.zeros(bins, np.int32)
    return case("histogram", (values, counts, len(values), bins), [counts])


def saxpy(a, x, y):
    return case("saxpy", (a, x, y, len(x)), [y])


def dot(x, y):
    total = zeros()
    return case("dot_product", (x, y, total, len(x)), [total])


def jacobi(grid):
    relaxed = np.zeros_like(grid)
    return case("jacobi", (grid, relaxed, len(grid)), [relaxed])


def spmv(row_start, columns, entries, x):
    y = np.zeros_like(x)
    return case("spmv", (row_start, columns, entries, x, y, len(y)), [y])
