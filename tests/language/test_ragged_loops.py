"""Loops over rows that are only partly used, as a simulator of many worlds has them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import Array, integers

LOWEST, HIGHEST = -(2**31), 2**31 - 1
CAPACITY = 21


@pytest.mark.parametrize("serialize", [False, True])
def test_tests_of_the_index_may_lie_anywhere(cpu_backend, serialize):
    @lw.kernel
    def take(rows: Array, limits: Array, totals: Array):
        lw.loop_config(serialize=serialize)
        for b in range(rows.shape[0]):
            low, high = limits[b, 0], limits[b, 1]
            total = 0
            for i in range(2, rows.shape[1]):
                if (low < i) & (i <= high):
                    total += rows[b, i]
                    rows[b, i] = -1
            totals[b] = total

    edges = [LOWEST, -1, 1, 2, 3, 9, CAPACITY - 1, CAPACITY, HIGHEST]
    limits = np.array([(low, high) for low in edges for high in edges], np.int32)
    rows, totals = integers((len(limits), CAPACITY), 0, 99), np.zeros(len(limits), np.int32)
    index = np.arange(CAPACITY)
    is_taken = (limits[:, :1] < index) & (index <= limits[:, 1:]) & (index >= 2)
    expected, left = (rows * is_taken).sum(axis=1), np.where(is_taken, -1, rows)
    take(rows, limits, totals)
    assert_array_equal(totals, expected)
    assert_array_equal(rows, left)


@pytest.mark.parametrize("count", [0, 5, 99])
def test_a_count_that_is_read_out_of_bounds_is_reported(cpu_backend, count):
    @lw.kernel
    def mark(row: Array, counts: Array, b: lw.i32):
        for i in row:
            if i < counts[b]:
                row[i] += 1

    row, counts = np.zeros(CAPACITY, np.int32), np.array([count], np.int32)
    mark(row, counts, 0)
    with pytest.warns(lw.OutOfBoundsWarning, match="counts"):
        mark(row, counts, 1)
    assert_array_equal(row, np.arange(CAPACITY) < count)


@pytest.mark.parametrize("flip", [1, -1])
@pytest.mark.parametrize("shift", [0, LOWEST, HIGHEST - CAPACITY])
def test_an_unchecked_index_may_wrap_into_range(cpu_backend, shift, flip):
    cpu_backend.init(check_out_of_bound=False)

    @lw.kernel
    def scan(rows: Array, shifts: Array):
        lw.loop_config(serialize=True)
        for b in range(rows.shape[0]):
            for k in range(shifts[0] + 1, shifts[0] + rows.shape[1]):
                rows[b, shifts[1] + k] += rows[b, k - shifts[0] - 1]

    rows = integers((5, CAPACITY), 0, 99)[::flip, ::flip]
    expected = rows.cumsum(axis=1)
    scan(rows, np.array([shift, -shift]).astype(np.int32))
    assert_array_equal(rows, expected)
