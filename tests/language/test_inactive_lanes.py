"""Lanes that are switched off must not fault, warn, raise or store."""

import ctypes
import mmap

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import TRIP_COUNTS, Array, N, Twin, blank, integers

CHECKING = pytest.mark.parametrize(
    "options", [{}, {"debug": True}, {"check_out_of_bound": False}], ids=["guard", "debug", "raw"]
)


def fenced(values, *, at_end):
    """Return a copy that touches one of two inaccessible pages, so that a stray access faults."""
    page = mmap.PAGESIZE
    size = (values.nbytes // page + 1) * page
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    for fence in (0, page + size):
        address = ctypes.c_void_p(memory.ctypes.data + fence)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    start = page + size - values.nbytes if at_end else page
    copy = memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


@CHECKING
def test_wild_indices_behind_a_condition(backend, options):
    @Twin
    def kernel(index: Array, x: Array, out: Array, far: int):
        for i in range(index.shape[0]):
            k = index[i]
            if 0 <= k < x.shape[0]:
                out[0, i] = x[k]
                out[1, k] += 1
            out[2, i] = x[k] if k >= 0 and k < x.shape[0] and x[k] > 5 else 0
            if k == 12345:
                out[3, far] = x[far] + x[far + i]
            for _ in range(min(k, 0)):
                out[3, i] += x[far]

    backend.init(**options)
    index = integers(N, 0, N)
    index[::3], index[1::7] = 2**30, -(2**30)
    kernel.check(index, integers(N), blank((4, N)), 2**30)


@pytest.mark.parametrize("debug", [False, True])
def test_division_behind_a_condition(backend, debug):
    @Twin
    def kernel(n: int, x: Array, out: Array, zero: int):
        for i in range(n):
            d = x[i] % 4
            if d != 0:
                out[i, 0] = 100 // d + 100 % d
            out[i, 1] = 50 // d if d else -1
            if x[i] > 100:
                out[i, 2] = n // zero
            out[i, 3] = 1000 // (n - i)

    backend.init(debug=debug)
    kernel.sweep(0, columns=4)


@pytest.mark.parametrize("checked", [None, False])
def test_no_access_strays_past_either_end(compiled, checked):
    @lw.kernel
    def kernel(x: Array, small: Array, points: lw.types.ndarray(lw.math.vec3, 1), out: Array):
        n = out.shape[0]
        for i in range(n):
            total = x[2 * i] + small[i] + small[n - 1 - i] + points[i].sum()
            if i > 0:
                total += small[i - 1]
            if i < n - 1:
                total += points[i + 1].x
            out[i] = total

    compiled.init(check_out_of_bound=checked)
    for n in TRIP_COUNTS[1:]:
        x, small = integers(2 * n - 1, dtype="float32"), integers(n, dtype="uint8")
        points = integers((n, 3), dtype="float32")
        expected = x[::2] + small + small[::-1] + points.sum(1)
        expected[1:] += small[:-1]
        expected[:-1] += points[1:, 0]
        for at_end in (False, True):
            arrays = [fenced(a, at_end=at_end) for a in (x, small, points, blank(n, "float32"))]
            kernel(*arrays)
            assert_array_equal(arrays[-1], expected)


def test_empty_loop_reads_nothing(backend):
    @Twin
    def kernel(n: int, empty: Array, out: Array):
        for i in range(n):
            out[i] = empty[0]
        for i in range(out.shape[0]):
            for _ in range(n):
                out[i] += empty[3]

    kernel.check(0, blank(0), blank(N))


def test_nan_in_an_idle_lane_stays_out_of_sums(backend):
    @lw.kernel
    def kernel(x: Array) -> float:
        total = 0.0
        for i in x:
            if x[i] > 0:
                total += lw.sqrt(x[i]) + 1 / x[i]
        return total

    x = np.resize(np.float32([4, -1, 0, np.nan, -np.inf]), N)
    assert kernel(x) == pytest.approx(2.25 * np.sum(x == 4), rel=1e-5)


@pytest.mark.parametrize("size", [1, 2, 3, 5])
@pytest.mark.parametrize("step", [2, -3])
def test_spaced_vectors_stop_at_their_last_component(cpu_backend, size, step):
    vectors = lw.types.ndarray(lw.types.vector(size, lw.i32), 1)

    @lw.kernel
    def kernel(n: int, first: int, x: vectors, y: vectors):
        for i in range(n):
            y[first + step * i] = x[first + step * i] + 1
            if i % 5 != 1:
                x[first + step * i] = -2 * x[first + step * i]

    for n in (1, 16, 37, 64):
        for at_end in (False, True):
            values = integers((abs(step) * (n - 1) + 1, size))
            x, y = fenced(values, at_end=at_end), fenced(0 * values, at_end=at_end)
            kernel(n, 0 if step > 0 else len(x) - 1, x, y)
            expected = 0 * values
            expected[::step] = values[::step] + 1
            assert_array_equal(y, expected)
            values[::step][np.arange(n) % 5 != 1] *= -2
            assert_array_equal(x, values)


def test_a_row_out_of_range_stops_all_lanes_at_once(backend):
    matrices = lw.types.ndarray(lw.math.mat3, 2)

    @lw.kernel
    def kernel(parent: Array, x: matrices):
        for env in range(x.shape[1]):
            for k in range(parent.shape[0]):
                x[k, env] = x[parent[k], env] + 1

    x = integers((3, 200, 3, 3), dtype="float32")
    expected = np.stack([x[2] + 1, np.ones_like(x[1]), x[2] + 2])
    with pytest.warns(lw.OutOfBoundsWarning):
        kernel(np.array([2, -1, 0, 0], np.int32), x)
        lw.sync()
    assert_array_equal(x, expected)
