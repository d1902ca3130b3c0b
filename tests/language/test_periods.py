"""Loops that repeat a pattern: fields in short blocks, red-black sweeps, and wraps by a mask."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw


@pytest.fixture(params=[1, 2])
def default_choices(request):
    """Unlike the back ends' fixtures, this leaves the compiler free to refuse lanes."""
    lw.init(arch=lw.cpu, cpu_max_num_threads=request.param)
    yield
    lw.reset()


@pytest.mark.parametrize(("block", "origin"), [(4, 0), (2, -6), (3, 5), (8, -3)])
def test_stencil_on_blocks(default_choices, block, origin):
    x, y, coarse = (lw.field(lw.i32) for _ in range(3))
    lw.root.dense(lw.ij, 48 // block).dense(lw.ij, block).place(x, y, offset=(origin, origin))
    lw.root.dense(lw.ij, 6).dense(lw.ij, 4).place(coarse)
    values = np.random.default_rng(0).integers(0, 1000, (48, 48), np.int32)
    x.from_numpy(values)

    @lw.kernel
    def apply():
        for i, j in x:
            y[i, j] = x[i, j - 1] + 2 * x[i, j + 5] + (j - i) % 4
        for i, j in x:
            coarse[(i - origin) // 2, (j - origin) // 2] += x[i, j]

    with pytest.warns(lw.OutOfBoundsWarning):
        apply()
    padded = np.pad(values, ((0, 0), (1, 5)))
    i, j = np.indices(values.shape)
    assert_array_equal(y.to_numpy(), padded[:, :48] + 2 * padded[:, 6:] + (j - i) % 4)
    assert_array_equal(coarse.to_numpy(), values.reshape(24, 2, 24, 2).sum(axis=(1, 3)))


@pytest.mark.parametrize("bounds", [(0, 64), (1, 63), (3, 62)])
def test_red_black_sweep_that_wraps(default_choices, bounds):
    x = lw.field(lw.i32, (64, 64))
    expected = np.random.default_rng(0).integers(0, 1000, x.shape, np.int32)
    x.from_numpy(expected)

    @lw.kernel
    def sweep(color: int):
        for i, j in lw.ndrange(64, bounds):
            if (i + j) % 2 == color:
                x[i, j] = x[(i + 1) % 64, j] + x[i, (j - 1) % 64] + x[i, (j + 1) % 64]

    i, j = np.indices(x.shape)
    for color in (0, 1, 2):
        sweep(color)
        around = np.roll(expected, -1, 0) + np.roll(expected, 1, 1) + np.roll(expected, -1, 1)
        is_chosen = ((i + j) % 2 == color) & (bounds[0] <= j) & (j < bounds[1])
        expected = np.where(is_chosen, around, expected)
    assert_array_equal(x.to_numpy(), expected)


def test_lanes_wrap_by_a_power_of_two(cpu_compiled):
    @lw.kernel
    def shift(out: lw.types.NDArray[lw.i32, 1], by: int):
        for i in out:
            out[i] = (i - 3) % 64 + 100 * ((i + by) % 128) + 100_000 * ((7 - i) & 31)

    out, i = np.zeros(200, np.int32), np.arange(200)
    for by in (0, -70, 2**31 - 50):
        shift(out, by)
        assert_array_equal(out, (i - 3) % 64 + 100 * ((i + by) % 128) + 100_000 * ((7 - i) & 31))
