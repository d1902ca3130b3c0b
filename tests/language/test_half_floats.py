"""The 16-bit floats, `f16` and `bf16`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw

from .support import Array, N, blank, integers, reals


def round_to_f16(x):
    with np.errstate(over="ignore"):
        return x.astype(np.float16).astype(np.float32)


def round_to_bf16(x):
    """Keep the upper half of each float32, rounding to nearest and ties to even."""
    bits = x.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).astype(np.uint32).view(np.float32)


ROUNDING = {"f16": round_to_f16, "bf16": round_to_bf16}
each_half = pytest.mark.parametrize("name", ROUNDING)


@each_half
def test_storage_rounds_to_nearest_even(backend, name):
    ties = [1 + k * 2.0**-bits for bits in (8, 11) for k in (1, 3)]
    x = np.float32([*reals(N, -300, 300), *ties, 0, 65504, 1e5, np.inf, -np.inf, np.nan])
    half = getattr(lw, name)
    stored = lw.field(half, shape=len(x))

    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            stored[i] = lw.cast(x[i], half)
        for i in x:
            out[i] = stored[i]

    out = blank(len(x), "float32")
    kernel(x, out)
    assert_array_equal(out, ROUNDING[name](x))


@each_half
def test_each_operation_rounds(backend, name):
    half, rounded = getattr(lw, name), ROUNDING[name]

    @lw.kernel
    def kernel(x: Array, y: Array, out: Array):
        for i in x:
            a, b = lw.cast(x[i], half), lw.cast(y[i], half)
            results = [a + b, a - b, a * b, a / b, lw.sqrt(a), a * b + a, -a, max(a, b)]
            for k in lw.static(range(8)):
                out[k, i] = results[k]
            out[8, i] = a < b
            out[9, i] = int(a)
            out[10, i] = a + y[i]
            out[11, i] = lw.sin(a)

    backend.init(fast_math=False)
    x, y, out = reals(N, 1, 9), reals(N, 1, 9, seed=1), blank((12, N), "float32")
    kernel(x, y, out)
    a, b = rounded(x), rounded(y)
    results = [a + b, a - b, a * b, a / b, np.sqrt(a), rounded(a * b) + a, -a, np.maximum(a, b)]
    assert_array_equal(out[:11], [*map(rounded, results), a < b, np.trunc(a), a + y])
    assert_allclose(out[11], np.sin(a), rtol=2**-7)


@each_half
def test_atomics_with_colliding_lanes(backend, name):
    half = getattr(lw, name)
    cells = lw.field(half, shape=(2, 3))

    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            cells[0, i % 3] += lw.cast(x[i], half)
            lw.atomic_max(cells[1, i % 3], lw.cast(i, half))
        for i, j in cells:
            out[i, j] = cells[i, j]

    x, out = integers(N, 0, 4), blank((2, 3), "float32")
    kernel(x, out)
    assert_array_equal(out, [[x[k::3].sum() for k in range(3)], [81, 82, 80]])


def test_numpy_float16_arguments_and_returns(backend):
    @lw.kernel
    def kernel(x: Array, scale: lw.f16) -> lw.f16:
        for i in x:
            if x[i] > 0:
                x[i] = x[i] * scale
        return scale

    x = reals(N, -9, 9, dtype="float16")
    expected = np.where(x > 0, x * np.float16(0.3), x)
    assert kernel(x, 0.3) == float(np.float16(0.3))
    assert_array_equal(x, expected)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_choice_between_zeros_keeps_its_sign(backend, dtype):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            zero = x[0] * 0
            out[0, i] = x[i] if x[i] < 0 else 0
            out[1, i] = x[i] if x[i] > zero else zero
            out[2, i] = min(x[i], lw.f16(0)) + 0

    backend.init(fast_math=False)
    x, out = np.array([1, -0.0, 0, -1], dtype), blank((3, 4), dtype)
    kernel(x, out)
    assert_array_equal(out, [[0, 0, 0, -1], [1, 0, 0, 0], [0, 0, 0, -1]])
    assert_array_equal(np.signbit(out), out < 0)
