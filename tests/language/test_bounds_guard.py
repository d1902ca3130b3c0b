"""Out-of-range indices: reads give zero, writes are dropped, and each line is reported once."""

import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import TRIP_COUNTS, Array, N, Template, blank, field_of, integers, names_line


def numbers_in(message):
    return {int(number) for number in re.findall(r"-?\d+", str(message))}


def about_bounds(caught):
    """Leave out the warning that a GPU gives for a NumPy argument."""
    return [warning for warning in caught if warning.category is not lw.PerformanceWarning]


@pytest.fixture
def quiet(backend):
    """A back end on which out-of-range accesses are expected."""
    warnings.simplefilter("ignore", lw.OutOfBoundsWarning)
    return backend


def test_warning_names_array_index_shape_and_line(backend):
    @lw.kernel
    def kernel(index: Array, heights: Array, out: Array):
        for i in index:
            out[i] = heights[2, index[i]]

    index, heights, out = integers(N, 0, 700), integers((613, 701), 1, 20), blank(N)
    index[37] = 9876
    with pytest.warns(lw.OutOfBoundsWarning) as caught:
        kernel(index, heights, out)
    (warning,) = about_bounds(caught)
    assert "heights" in str(warning.message)
    assert {9876, 613, 701} <= numbers_in(warning.message)
    assert names_line(warning, "out[i] = heights[2, index[i]]", __file__)
    assert_array_equal(out, np.where(index < 701, heights[2, index % 701], 0))


def test_each_line_warns_once(backend):
    @lw.func
    def peek(x: Template, i):
        return x[i]

    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            total = x[i - 1] + x[i + 1]
            for k in lw.static(range(3)):
                total += peek(x, i + 5 * k)
            out[i + 2] = total

    with pytest.warns(lw.OutOfBoundsWarning) as caught:
        for n in (N, N, 3000):
            kernel(integers(n), blank(n))
    assert len(about_bounds(caught)) == 3
    for line in ("total = x[i - 1] + x[i + 1]", "return x[i]", "out[i + 2] = total"):
        assert any(names_line(warning, line, __file__) for warning in caught), line


def test_shifted_accesses_keep_their_valid_lanes(quiet):
    @lw.kernel
    def kernel(n: int, shift: int, x: Array, loaded: Array, stored: Array, added: Array):
        for i in range(n):
            loaded[0, i] = x[i + shift]
            loaded[1, i] = x[shift - i]
            loaded[2, i] = x[2 * i + shift]
            stored[i + shift] = i
            added[i + shift] += i

    for n in TRIP_COUNTS:
        for shift in (-70, -3, 0, 1, 20, 2**31 - 9, -(2**31)):
            memory = np.stack([integers(n + 200, 1, 20), blank(n + 200), blank(n + 200)])
            x, stored, added = memory[:, 100 : 100 + n]
            expected, loaded, i = memory.copy(), blank((3, n)), np.arange(n, dtype=np.int64)
            kernel(n, shift, x, loaded, stored, added)
            for row, index in zip(loaded, (i + shift, shift - i, 2 * i + shift), strict=True):
                index = index.astype(np.int32)
                assert_array_equal(
                    row, np.where((index >= 0) & (index < n), x[index % (n or 1)], 0)
                )
            hit = i[(i + shift >= 0) & (i + shift < n)]
            expected[1, 100 + hit + shift] = hit
            expected[2, 100 + hit + shift] += hit
            assert_array_equal(memory, expected)


def test_each_axis_is_checked_apart(quiet):
    values = integers((7, 21), 1, 20)
    x, out = field_of(values, offset=(-3, 5)), field_of(blank((7, 21)), offset=(-3, 5))

    @lw.kernel
    def kernel():
        for i, j in x:
            out[i, j + 1] = x[i - 1, j] + 20 * x[i, j + 2] + 400 * x[i + 1, j - 1]

    kernel()
    p, expected = np.pad(values, 2), blank((7, 21))
    expected[:, 1:] = (p[1:-3, 2:-2] + 20 * p[2:-2, 4:] + 400 * p[3:-1, 1:-3])[:, :-1]
    assert_array_equal(out.to_numpy(), expected)


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64"])
def test_wild_indices_never_wrap_into_range(quiet, dtype):
    @lw.kernel
    def kernel(index: Array, x: lw.types.ndarray(lw.math.ivec2, 1), out: Array, bins: Array):
        for i in index:
            out[i, 0], out[i, 1] = x[index[i]]
            out[i, 2] = lw.atomic_or(bins[0, index[i]], 2) & 1
            bins[1, index[i]] += 1

    wild = np.int64([0, 4, 5, -1, -5, 2**29, 2**30 + 1, 2**31 - 1, -(2**31), 2**32 + 1, 2**62])
    index = np.resize(wild, 3000).astype(dtype)
    x, out, bins = integers((5, 2), 1, 20), blank((3000, 3)), np.ones((3, 5), np.int32)
    kernel(index, x, out, bins)
    valid = (index >= 0) & (index < 5)
    hits = np.bincount(index[valid].astype(int), minlength=5)
    assert_array_equal(out, np.c_[x[index % 5] * valid[:, None], valid])
    assert_array_equal(bins, [1 + 2 * (hits > 0), 1 + hits, np.ones(5)])


def test_serial_uniform_and_inner_loop_accesses(quiet):
    @lw.kernel
    def kernel(x: Array, out: Array, far: int) -> int:
        x[far] = 5
        for i in out:
            total = x[far]
            x[far] += 1
            for j in range(-2, x.shape[0] + i % 3):
                total += x[j]
            out[i] = total
        return x[far] + x[far - 1000]

    for size in (0, 37):
        memory, out = integers(size + 1, 1, 20), blank(N)
        assert kernel(memory[:size], out, size) == 0
        assert_array_equal(out, memory[:size].sum())
        assert_array_equal(memory, integers(size + 1, 1, 20))


def test_runtime_component_indices_are_guarded(quiet):
    @lw.kernel
    def kernel(index: Array, cells: lw.types.ndarray(lw.math.ivec2, 1), out: Array):
        for i in index:
            k = index[i]
            short, long = lw.Vector([1, 2]), lw.Vector.zero(lw.i32, 200)
            short[k] = 7
            long[k] = 9
            out[i, 0], out[i, 1], out[i, 2] = short[k], short.sum(), long[k]
            cells[i][k] = 5

    index = np.resize(np.int32([0, 1, 2, -1, 199, 200, 2**30]), N)
    cells, out = np.zeros((N, 2), np.int32), blank((N, 3))
    kernel(index, cells, out)
    first, second = index == 0, index == 1
    inside = (index >= 0) & (index < 200)
    assert_array_equal(out.T, [7 * (first | second), 3 + 6 * first + 5 * second, 9 * inside])
    assert_array_equal(cells.T, [5 * first, 5 * second])


@pytest.mark.parametrize("option", ["debug", "check_out_of_bound"])
def test_checked_modes_raise_and_recover(backend, option):
    @lw.kernel
    def kernel(index: Array, target: Array):
        for i in index:
            target[index[i]] = 1

    backend.init(**{option: True})
    memory, index = np.zeros(700, np.int32), np.arange(613, dtype=np.int32)
    for bad in (654, -41):
        with pytest.raises(lw.LanewiseAssertionError) as caught:
            kernel(np.where(index == 37, bad, index), memory[50:663])
        assert {bad, 613} <= numbers_in(caught.value)
        assert "target[index[i]] = 1" in str(caught.value)
    kernel(index, memory[50:663])
    assert_array_equal(np.flatnonzero(memory), index + 50)


def test_warning_turned_into_an_error_leaves_the_kernel_usable(backend):
    @lw.kernel
    def kernel(x: Array, i: int) -> int:
        return x[i]

    with pytest.raises(lw.OutOfBoundsWarning):
        kernel(np.int32([4, 5]), 2)
    assert kernel(np.int32([4, 5]), 1) == 5
