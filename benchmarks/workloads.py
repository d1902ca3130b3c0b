"""The workloads: their inputs, and how close to NumPy an answer must be.

A contender implements a workload as a function of the same name, which takes the inputs as
keywords and returns a `contenders.Case`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import references

MEGA = 1 << 20


@dataclass(frozen=True)
class Tolerance:
    """How far an output may be from its reference.

    Attributes:
        error: The largest error allowed, as a share of the reference's largest magnitude.
        outliers: The share of elements that may exceed it, for workloads in which a rounding
            error can change a branch.
    """

    error: float
    outliers: float = 0.0

    def __str__(self):
        bound = f"{self.error:.0e}" if self.error else "exact"
        return f"{bound} in {1 - self.outliers:.1%}" if self.outliers else bound

    def complaint(self, actual, expected):
        """Say what is wrong with `actual`, or return None if it is close enough."""
        if actual.shape != np.shape(expected):
            return f"shape is {actual.shape}, not {np.shape(expected)}"
        if not np.isfinite(actual).all():
            return "holds NaN or infinity"
        error = self.errors(actual, expected)
        share = np.mean(error > self.error)
        if share > self.outliers:
            return f"{share:.3%} of the elements are off, by up to {error.max():.1e}"
        return None

    @staticmethod
    def errors(actual, expected):
        """Return each element's error, as a share of the largest expected magnitude."""
        return np.abs(np.subtract(actual, expected, dtype=np.float64)) / np.abs(expected).max()


@dataclass(frozen=True)
class Workload:
    """One row of the table.

    Attributes:
        name: The name of the contenders' function, and the word that `--only` takes.
        bound_by: What limits its speed: "compute", "scatter", "memory" or "dispatch".
        make_inputs: Takes a random generator and a scale, which is 1 at full size.
        reference: Takes the inputs and returns the list of expected outputs.
        variant_of: The workload that this one restates for Numba alone, outside the ratios.
        only_for: The contenders that can express it, if not all can.
    """

    name: str
    title: str
    bound_by: str
    make_inputs: Callable
    reference: Callable
    tolerance: Tolerance
    variant_of: str | None = None
    only_for: tuple[str, ...] = ()

    def inputs(self, scale):
        return self.make_inputs(np.random.default_rng(1), scale)


def uniform(rng, low, high, *shape):
    return low + (high - low) * rng.random(shape, np.float32)


def side(full, scale):
    return round(full * math.sqrt(scale))


def mandelbrot(rng, scale):
    return {"width": side(2048, scale), "height": side(1024, scale), "max_steps": 256}


def nbody(rng, scale):
    return {"position": uniform(rng, -1, 1, side(8192, scale), 3), "softening": 1e-3}


def black_scholes(rng, scale):
    n = round(4 * MEGA * scale)
    return {
        "spot": uniform(rng, 5, 30, n),
        "strike": uniform(rng, 1, 100, n),
        "years": uniform(rng, 0.25, 10, n),
        "rate": 0.02,
        "volatility": 0.3,
    }


def sdf(rng, scale):
    return {"size": side(1024, scale), "max_steps": 96}


def polar(rng, scale):
    deformation = uniform(rng, -0.3, 0.3, round(MEGA * scale), 3, 3)
    return {"matrices": np.eye(3, dtype=np.float32) + deformation, "iterations": 8}


def mpm(rng, scale):
    n = round(200_000 * scale)
    return {
        "position": uniform(rng, 0.1, 0.9, n, 2),
        "velocity": uniform(rng, -1, 1, n, 2),
        "affine": uniform(rng, -20, 20, n, 2, 2),
        "volume_ratio": uniform(rng, 0.99, 1.01, n),
        "cells": side(256, scale),
        "dt": 1e-4,
        "stiffness": 400.0,
        "gravity": 9.8,
    }


def histogram(rng, scale):
    return {"values": uniform(rng, 0, 1, round(32 * MEGA * scale)), "bins": 256}


def dot(rng, scale):
    n = round(32 * MEGA * scale)
    return {"x": uniform(rng, -1, 1, n), "y": uniform(rng, -1, 1, n)}


def saxpy(rng, scale):
    return dict(a=0.7, **dot(rng, scale))


def jacobi(rng, scale):
    n = side(4096, scale)
    return {"grid": uniform(rng, 0, 1, n, n)}


def spmv(rng, scale):
    rows = round(MEGA * scale)
    row_start = np.zeros(rows + 1, np.int32)
    np.cumsum(rng.integers(1, 33, rows), out=row_start[1:])
    count = row_start[-1]
    return {
        "row_start": row_start,
        "columns": rng.integers(0, rows, count, np.int32),
        "entries": uniform(rng, -1, 1, count),
        "x": uniform(rng, -1, 1, rows),
    }


CALLS_PER_RUN = 1000


def small_calls(rng, scale):
    return {
        "a": 0.7,
        "x": uniform(rng, -1, 1, 16),
        "y": uniform(rng, -1, 1, 16),
        "calls": CALLS_PER_RUN,
    }


def many_arrays(rng, scale):
    return {"values": uniform(rng, 0, 1, 5, 5, 10, 4), "calls": CALLS_PER_RUN}


def workload(make_inputs, title, bound_by, tolerance):
    name = make_inputs.__name__
    return Workload(name, title, bound_by, make_inputs, getattr(references, name), tolerance)


def numba_variant(of, suffix, title):
    name = f"{of.name}_{suffix}"
    return replace(of, name=name, title=title, variant_of=of.name, only_for=("numba",))


NBODY = workload(nbody, "n-body forces, 8,192", "compute", Tolerance(1e-4))
MANDELBROT = workload(mandelbrot, "Mandelbrot, 2048x1024", "compute", Tolerance(0, 0.005))
MPM = workload(mpm, "MLS-MPM transfers, 200k", "scatter", Tolerance(1e-4))

KERNELS = [
    MANDELBROT,
    NBODY,
    numba_variant(NBODY, "soa", "  transposed to SoA"),
    workload(black_scholes, "Black-Scholes, 4M", "compute", Tolerance(1e-5)),
    workload(sdf, "SDF scene, 1024x1024", "compute", Tolerance(1e-3, 0.001)),
    workload(polar, "Polar rotation, 1M mat3", "compute", Tolerance(1e-5)),
    MPM,
    workload(histogram, "Histogram, 32M", "scatter", Tolerance(0)),
    workload(saxpy, "saxpy, 32M", "memory", Tolerance(1e-6)),
    workload(dot, "Dot product, 32M", "memory", Tolerance(1e-3)),
    workload(jacobi, "Jacobi step, 4096x4096", "memory", Tolerance(1e-6)),
    workload(spmv, "CSR SpMV, 1M rows", "memory", Tolerance(1e-6)),
]

SMALL_CALLS = workload(small_calls, "Warm call (us)", "dispatch", Tolerance(1e-6))
MANY_ARRAYS = replace(
    workload(many_arrays, "Warm call, 250 arrays in dataclasses (us)", "dispatch", Tolerance(1e-5)),
    only_for=("lanewise", "quadrants"),
)
CALLS = [SMALL_CALLS, numba_variant(SMALL_CALLS, "serial", "  without parallel=True"), MANY_ARRAYS]
