"""Groups of lanes that test their data-dependent indices up front, and what they must not hurry."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import Array, integers, reals

CELLS = 12


def spread_and_sample(cell, grid):
    deposited, sampled = np.zeros_like(grid), np.zeros(len(cell), grid.dtype)
    for p, (row, column) in enumerate(cell):
        for i, j in np.ndindex(3, 3):
            if 0 <= row + i < CELLS and 0 <= column + j < CELLS:
                deposited[row + i, column + j] += p + i - j
                sampled[p] += grid[row + i, column + j]
    return deposited, sampled


@lw.kernel
def transfer(cell: Array, grid: Array, deposited: Array, sampled: Array):
    for p in sampled:
        total = 0
        for i, j in lw.static(lw.ndrange(3, 3)):
            deposited[cell[p, 0] + i, cell[p, 1] + j] += p + i - j
            total += grid[cell[p, 0] + i, cell[p, 1] + j]
        sampled[p] = total


def test_strays_among_particles_lose_only_their_own_accesses(cpu_compiled):
    grid = integers((CELLS, CELLS))
    cell = integers((1501, 2), 0, CELLS - 2)
    cell[[0, 77, 78, 900, 1500]] = [[-1, 3], [10, 10], [4, -2], [2**31 - 2, 0], [3, 11]]
    deposited, sampled = np.zeros_like(grid), np.zeros(len(cell), np.int32)
    with pytest.warns(lw.OutOfBoundsWarning):
        transfer(cell, grid, deposited, sampled)
    expected = spread_and_sample(cell.astype(np.int64), grid)
    assert_array_equal(deposited, expected[0])
    assert_array_equal(sampled, expected[1])


def test_a_grid_too_large_to_copy_still_gets_every_update(cpu_compiled):
    grid = np.zeros((1500, 1500), np.int32)
    cell = integers((3000, 2), 0, CELLS - 2)
    deposited = np.zeros_like(grid)
    transfer(cell, grid, deposited, np.zeros(len(cell), np.int32))
    expected, _ = spread_and_sample(cell, grid[:CELLS, :CELLS])
    assert_array_equal(deposited[:CELLS, :CELLS], expected)


def test_each_link_of_a_chain_is_tested_before_it_is_followed(cpu_compiled):
    @lw.kernel
    def follow(links: Array, ends: Array):
        for i in ends:
            ends[i] = links[links[links[links[i]]]]

    links = integers(300, 0, 300)
    links[[5, 140]] = 2**30, -(2**30)
    ends, expected = np.zeros_like(links), np.arange(300)
    for _ in range(4):
        expected = np.where((expected >= 0) & (expected < 300), links[expected % 300], 0)
    with pytest.warns(lw.OutOfBoundsWarning):
        follow(links, ends)
    assert_array_equal(ends, expected)


def test_an_index_is_not_read_ahead_of_the_store_that_sets_it(cpu_compiled):
    @lw.kernel
    def look_up(written: Array, read: Array, order: Array, table: Array, out: Array):
        for i in out:
            written[i] = 7
            k, m = order[i], read[i]
            out[i] = table[k] + table[k + 1] + table[k + 2] + table[m]

    stale, order, table = integers(200, 0, 5), integers(200, 0, 20, seed=1), integers(30, seed=2)
    out = np.zeros_like(stale)
    look_up(stale, stale, order, table, out)
    assert_array_equal(out, table[order] + table[order + 1] + table[order + 2] + table[7])


def test_formulas_that_share_a_branch_each_get_their_own_unusual_arguments(cpu_compiled):
    @lw.kernel
    def waves(x: Array, out: Array):
        for i in range(x.shape[0]):
            out[i] = lw.sin(x[i, 0]) + 2 * lw.cos(x[i, 1]) + 4 * lw.sin(lw.log(x[i, 2]))

    x = reals((200, 3), 0.1, 9)
    x[[3, 40, 41, 199], [0, 1, 2, 0]] = 1e20, 3e9, 1e-42, 7e6
    out = np.zeros(200, np.float32)
    waves(x, out)
    wide = x.astype(np.float64)
    expected = np.sin(wide[:, 0]) + 2 * np.cos(wide[:, 1]) + 4 * np.sin(np.log(wide[:, 2]))
    np.testing.assert_allclose(out, expected, atol=1e-4)


@pytest.mark.parametrize("softening", [0.0, 1e-30])
def test_a_reciprocal_root_in_an_inner_loop_is_within_four_ulps(cpu_compiled, softening):
    @lw.kernel
    def inverse_lengths(x: Array, out: Array):
        for i in range(x.shape[0]):
            for j in range(x.shape[1]):
                out[i, j] = lw.rsqrt(x[i, j] * x[i, j] + softening)

    # Squares of twelve bits are exact, so all of the error is the root's.
    x = np.ldexp(integers((67, 300), 1, 4096), integers((67, 300), -30, 40, seed=1)).astype("f4")
    x[0, :4] = 0, np.inf, np.nan, 2.0**-70
    out = np.zeros_like(x)
    inverse_lengths(x, out)
    with np.errstate(divide="ignore"):
        expected = 1 / np.sqrt(x.astype(np.float64) ** 2 + softening)
    np.testing.assert_allclose(out, expected, rtol=4 * 2.0**-24)
