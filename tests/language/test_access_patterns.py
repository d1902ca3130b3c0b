"""Loads and stores whose indices are contiguous, strided, wrapped or arbitrary across lanes."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import TRIP_COUNTS, Array, N, Twin, blank, field_of, integers

SHAPES = [(1, 1), (1, 37), (37, 1), (33, 2), (21, 3), (4, 4), (5, 15), (3, 16), (7, 17), (9, 67)]


def test_arrays_that_end_with_the_loop(backend):
    @lw.kernel
    def saxpy(a: float, x: Array, y: Array):
        for i in x:
            y[i] = a * x[i] + y[i]

    for n, start in itertools.product(TRIP_COUNTS, (0, 1, 3)):
        x, y = integers(n + 80, dtype="float32"), integers(n + 80, dtype="float32", seed=1)
        expected = y.copy()
        expected[start : start + n] += 2 * x[:n]
        saxpy(2, x[:n], y[start : start + n])
        assert_array_equal(y, expected)


def test_range_that_starts_anywhere(backend):
    @Twin
    def kernel(begin: int, end: int, out: Array):
        for i in range(begin, end):
            out[i - begin] = i

    for n in TRIP_COUNTS:
        for begin in (-(2**31), -9, 5, 2**31 - 1 - n):
            kernel.check(begin, begin + n, blank(n + 70))
    kernel.check(2**31 - 1, -(2**31), blank(4))


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int64"])
def test_strided_and_reversed_loads(backend, dtype):
    @Twin
    def kernel(n: int, step: int, x: Array, out: Array):
        for i in range(n):
            out[0, i] = x[2 * i]
            out[1, i] = x[3 * i + 2]
            out[2, i] = x[n - 1 - i]
            out[3, i] = x[2 * (n - i) - 1]
            out[4, i] = x[i * step]
            out[5, i] = x[i // 2]
            out[6, i] = x[i ^ 1]

    for n in TRIP_COUNTS:
        kernel.check(n, n % 4, integers(3 * n + 1, 0, 250, dtype=dtype), blank((7, n), dtype))


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
def test_strided_and_reversed_stores_leave_gaps_alone(backend, dtype):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            out[0, 2 * i] = x[i]
            out[1, n - 1 - i] = x[i]
            out[2, 3 * i] = x[i]
            out[2, 3 * i + 2] = -x[i]
            if x[i] > 9:
                out[3, n - 1 - i] = x[i]
                out[4, 2 * i + 1] = x[i]
            out[5, 2 * i] = x[i]
            out[5, 2 * i + 1] = -x[i]

    for n in TRIP_COUNTS:
        kernel.check(n, integers(n + 1, dtype=dtype), blank((6, 3 * n + 1), dtype))


@pytest.mark.parametrize("index_type", ["uint8", "int32", "int64"])
def test_gather_and_scatter(backend, index_type):
    @Twin
    def kernel(order: Array, x: Array, out: Array):
        for i in range(order.shape[0]):
            out[0, i] = x[order[order[i]]]
            out[1, order[i]] = x[i]
            if x[i] > 9:
                out[2, order[i]] = i

    order = np.random.default_rng(0).permutation(251).astype(index_type)
    kernel.check(order, integers(251), blank((3, 251)))


def test_wrapped_clamped_and_guarded_neighbours(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            out[0, i] = x[(i + 1) % n] - x[(i - 1) % n]
            out[1, i] = x[min(i + 2, n - 1)] - x[max(i - 2, 0)]
            out[2, i] = x[i - 1] if i > 0 else -1
            out[3, i] = x[abs(i - 5) % n] + x[(i & 7) % n]
            if i + 1 < n and x[i + 1] > 9:
                out[4, i] = x[i + 1]

    for n in TRIP_COUNTS[1:]:
        kernel.check(n, integers(n), blank((5, n)))


def test_index_arithmetic_wraps_at_its_own_width(backend):
    @lw.kernel
    def kernel(x: Array, out: Array, big: int):
        for i in range(out.shape[1]):
            out[0, i] = x[lw.cast(i + 250, lw.u8)]
            out[1, i] = x[(i + big) + (big + 42)]
            out[2, i] = lw.cast(i + big, lw.i64)

    x, out, big = np.arange(400), blank((3, N), "int64"), 2**31 - 21
    kernel(x, out, big)
    i = np.arange(N)
    assert_array_equal(out, [(i + 250) % 256, i, (i + big).astype(np.int32)])


def test_five_point_stencil_with_a_boundary_test(backend):
    @lw.kernel
    def kernel(u: Array, out: Array):
        rows, columns = u.shape[0], u.shape[1]
        for i, j in u:
            if 0 < i < rows - 1 and 0 < j < columns - 1:
                out[i, j] = u[i - 1, j] + 2 * u[i + 1, j] + 3 * u[i, j - 1] + 4 * u[i, j + 1]
            else:
                out[i, j] = -u[i, j]

    for shape, order in itertools.product([*SHAPES, (70, 66)], "CF"):
        u = np.asarray(integers(shape, dtype="float32"), order=order)
        out, expected = np.zeros_like(u), -u
        expected[1:-1, 1:-1] = u[:-2, 1:-1] + 2 * u[2:, 1:-1] + 3 * u[1:-1, :-2] + 4 * u[1:-1, 2:]
        kernel(u, out)
        assert_array_equal(out, expected)


@pytest.mark.parametrize("shape", [(19, 3), (6, 37)], ids=str)
def test_stencils_on_fields(backend, shape):
    values = integers(shape)
    u, periodic, clamped, inner = field_of(values), *(field_of(blank(shape)) for _ in range(3))
    n, m = shape

    @lw.kernel
    def kernel():
        for i, j in u:
            a, b = 0, 0
            for di, dj in lw.static(((-1, 0), (0, 1), (1, -1))):
                a = 20 * a + u[(i + di) % n, (j + dj) % m]
                b = 20 * b + u[min(max(i + di, 0), n - 1), min(max(j + dj, 0), m - 1)]
            periodic[i, j], clamped[i, j] = a, b
        for i, j in lw.ndrange((1, n - 1), (1, m - 1)):
            inner[i, j] = u[i - 1, j - 1] - u[i + 1, j + 1]

    kernel()
    for result, mode in ((periodic, "wrap"), (clamped, "edge")):
        p = np.pad(values, 1, mode)
        assert_array_equal(result.to_numpy(), 400 * p[:-2, 1:-1] + 20 * p[1:-1, 2:] + p[2:, :-2])
    expected = blank(shape)
    expected[1:-1, 1:-1] = values[:-2, :-2] - values[2:, 2:]
    assert_array_equal(inner.to_numpy(), expected)


def test_transposes_broadcasts_and_flat_indices(backend):
    @Twin
    def kernel(x: Array, flipped: Array, out: Array):
        m = x.shape[1]
        for k in range(x.shape[0] * m):
            i, j = k // m, k % m
            flipped[j, i] = x[i, j]
            out[i, j] = x[i, 0] * 400 + x[0, j] * 20 + x[i, m - 1 - j]

    for shape in SHAPES:
        kernel.check(integers(shape), blank(shape[::-1]), blank(shape))


def test_short_axes_in_three_dimensions(backend):
    @lw.kernel
    def kernel(out: Array):
        for i, j, k in out:
            out[i, j, k] += i * 10000 + j * 100 + k

    for shape in [*itertools.product((1, 2, 3, 17), repeat=3), (700, 3, 2), (2, 0, 5), (0, 3, 3)]:
        out = np.zeros(shape, np.int32)
        kernel(out)
        i, j, k = np.indices(shape)
        assert_array_equal(out, i * 10000 + j * 100 + k)


def test_matrix_product(backend):
    @lw.kernel
    def kernel(a: Array, b: Array, out: Array):
        for i, j in out:
            total = 0.0
            for k in range(a.shape[1]):
                total += a[i, k] * b[k, j]
            out[i, j] = total

    for n, m in SHAPES:
        a, b = integers((n, 19), dtype="float32"), integers((19, m), dtype="float32")
        out = blank((n, m), "float32")
        kernel(a, b, out)
        assert_array_equal(out, a @ b)


def test_stores_that_may_hit_a_cell_already_read(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            out[i, 0] = 1
            out[i, 1] = 2
            out[i, x[i] % 2] = 3
            first = out[i, 0]
            for j in range(x[i] % 3):
                out[i, j] = out[i, 0] + 10
            out[i, 2] = first * 100 + out[i, 0]

    kernel.sweep(columns=3)


def test_conflicting_stores_keep_one_whole_element(cpu_backend):
    @lw.kernel
    def kernel(n: int, slot: Array, cells: lw.types.ndarray(lw.math.ivec3, 1), last: Array):
        for i in range(n):
            if slot[i] < 5:
                cells[slot[i]] = lw.Vector([i, i + 100, i + 200])
                last[0] = i

    slot, cells, last = integers(N, 0, 7), blank((5, 3)), blank(1)
    cpu_backend.init(cpu_max_num_threads=1)
    kernel(N, slot, cells, last)
    winners = np.array([np.flatnonzero(slot == s)[-1] for s in range(5)])
    assert_array_equal(cells, winners[:, None] + [0, 100, 200])
    assert last[0] == winners.max()


def test_racing_stores_keep_a_value_that_was_stored(backend):
    @lw.kernel
    def kernel(slot: Array, owner: Array):
        for i in slot:
            if i % 3 == 0:
                owner[slot[i]] = i

    slot, owner = integers(3000, 0, 5), blank(5)
    kernel(slot, owner)
    assert_array_equal(slot[owner], range(5))
    assert_array_equal(owner % 3, 0)
