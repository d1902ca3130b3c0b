"""Random numbers: their distribution, and what they depend on."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import FLOATS, Array, blank

SAMPLES = 2**14
# Five standard deviations of a correlation, or of a mean in units of the samples' own.
NOISE = 5 / np.sqrt(SAMPLES)


@pytest.mark.parametrize("dtype", FLOATS)
def test_floats_are_uniform_and_independent(backend, dtype):
    real = getattr(lw, dtype)

    @lw.kernel
    def kernel(out: Array):
        for i in range(SAMPLES):
            out[0, i] = lw.random(real)
            for k in range(1, 3):
                out[k, i] = lw.random(real)
        for i in range(SAMPLES):
            out[3, i] = lw.random(real)

    first, second = blank((2, 4, SAMPLES), dtype)
    kernel(first)
    kernel(second)
    assert first.min() >= 0
    assert first.max() < 1
    for row in first:
        assert abs(np.sort(row) - np.linspace(0, 1, SAMPLES)).max() < NOISE / 2
    streams = [*first, *second, *(np.roll(first[0], lag) for lag in (1, 4, 8, 16, 64))]
    assert abs(np.corrcoef(streams) - np.eye(len(streams))).max() < NOISE
    if dtype == "float64":
        assert np.mean(first * 2**32 % 1 != 0) > 0.99


def test_integers_use_all_their_bits(backend):
    @lw.kernel
    def kernel(out: Array):
        for i in range(SAMPLES):
            out[0, i] = lw.cast(lw.random(lw.i64), lw.u64)
            out[1, i] = lw.random(lw.u64)
            out[2, i] = lw.cast(lw.random(int), lw.u64) << 32 | lw.random(lw.u32)

    out = blank((3, SAMPLES), "uint64")
    kernel(out)
    bits = np.unpackbits(out.view(np.uint8)).reshape(3, SAMPLES, 64)
    assert abs(bits.mean(axis=1) - 0.5).max() < NOISE / 2
    assert len(np.unique(out)) == out.size


def test_serial_code_and_grid_cells_draw_fresh_values(backend):
    @lw.kernel
    def kernel(out: Array):
        for i, j in lw.ndrange(20, 20):
            out[i, j] = lw.random(lw.u64)
        out[20, 0], out[20, 1] = lw.random(lw.u64), lw.random(lw.u64)
        lw.loop_config(serialize=True)
        for j in range(2, 20):
            out[20, j] = lw.random(lw.u64)

    out = blank((2, 21, 20), "uint64")
    kernel(out[0])
    kernel(out[1])
    assert len(np.unique(out)) == out.size


@lw.kernel
def draw_divergently(out: Array):
    for i, j in lw.ndrange(out.shape[0], out.shape[1]):
        value = lw.random()
        while value < 0.5:
            value = lw.random()
        if j % 3 == 0:
            value = lw.random()
        out[i, j, 0], out[i, j, 1] = value, lw.random()


def two_launches():
    out = blank((2, 150, 67, 2), "float32")
    draw_divergently(out[0])
    draw_divergently(out[1])
    return out


def test_values_do_not_depend_on_width_or_threads(compiled):
    compiled.init(simd_width=1, cpu_max_num_threads=1, random_seed=7)
    expected = two_launches()
    for threads in (1, 3):
        compiled.init(cpu_max_num_threads=threads, random_seed=7)
        assert_array_equal(two_launches(), expected)


def test_seed_selects_the_stream(frontend):
    def draw(seed):
        frontend.init(random_seed=seed)
        return two_launches()

    first = draw(1)
    assert_array_equal(draw(1), first)
    assert np.mean(draw(2) == first) < 0.001
