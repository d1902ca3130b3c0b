"""Every form of `for`, and the indices that it visits."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import TRIP_COUNTS, Array, N, Template, Twin, blank, field_of, integers


def test_each_index_is_visited_once(backend):
    @Twin
    def kernel(begin: int, end: int, visits: Array):
        for i in range(begin, end):
            visits[i + 10] += 1

    for n in (-5, *TRIP_COUNTS, 30011):
        kernel.check(-7, n - 7, np.zeros(max(n, 0) + 80, np.int32))


def test_bounds_are_evaluated_once(backend):
    @Twin
    def kernel(limit: Array, out: Array):
        for i in range(limit[0]):
            limit[0] += 1
            count = 3
            for _ in range(count):
                count += 1
            out[i] = count

    kernel.check(np.int32([20]), blank(N))


def test_range_with_a_step(backend):
    @Twin
    def kernel(begin: int, end: int, step: int, out: Array):
        for i in range(begin, end, step):
            out[0, i] += 1
        for i in range(begin, end, 3):
            out[1, i] += 1
        for i in range(end, begin, -2):
            out[2, i] += 1
        for i in reversed(range(begin, end, step)):
            out[3, i] += 1

    for begin, end, step in itertools.product((0, 7, 99), (0, 8, 98), (1, 2, 7, 200, -1, -5)):
        kernel.check(begin, end, step, np.zeros((4, 100), np.int32))


def test_steps_keep_their_order_and_do_not_overflow(backend):
    @Twin
    def kernel(begin: int, end: int, step: int, out: Array):
        for row in range(2):
            k = 0
            for i in range(begin, end, step):
                out[row, k] = i
                k += 1
            for i in reversed(range(begin, end, step)):
                out[row, k] = i
                k += 1

    top = 2**31 - 1
    for bounds in [(1, 9, 3), (9, 1, -3), (top - 5, top, 4), (-top, top, 2**30), (top, -top, -top)]:
        kernel.check(*bounds, blank((2, 10)))


def test_bounds_of_other_types(frontend):
    @lw.kernel
    def integral(begin: lw.i8, end: lw.u16) -> int:
        total = 0
        for i in range(begin, end):
            total += i
        return total

    @lw.kernel
    def real(end: float) -> int:
        total = 0
        for _ in range(end):
            total += 1
        return total

    assert integral(-3, 300) == sum(range(-3, 300))
    with pytest.warns(Warning):
        assert real(4.7) == 4


def test_bound_that_does_not_fit_is_an_error(backend):
    @lw.kernel
    def kernel(end: lw.i64) -> int:
        total = 0
        for _ in range(end):
            total += 1
        return total

    with pytest.raises((lw.LanewiseRuntimeError, OverflowError)):
        kernel(2**32 + 3)
    assert kernel(3) == 3


def test_ndrange_with_runtime_bounds(backend):
    @lw.kernel
    def kernel(a: int, b: int, c: int, plain: Array, grouped: Array):
        for i, j, k in lw.ndrange(a, (-2, b), (c, 20)):
            plain[i, j + 2, k] += 1
        for index in lw.grouped(lw.ndrange(a, (-2, b), (c, 20))):
            grouped[index + lw.Vector([0, 2, 0])] += 1

    for a, b, c in itertools.product((-1, 0, 1, 5), (-4, -1, 3), (0, 3, 19, 20, 25)):
        plain, grouped, expected = np.zeros((3, 5, 5, 20), np.int32)
        kernel(a, b, c, plain, grouped)
        expected[: max(a, 0), : max(b + 2, 0), c:] = 1
        assert_array_equal([plain, grouped], [expected, expected])


@pytest.mark.parametrize("axes", [None, (2, 0, 1)], ids=str)
def test_serial_ndrange_order(backend, axes):
    @lw.kernel
    def kernel(order: Array):
        count = 0
        lw.loop_config(serialize=True)
        for i, j, k in lw.ndrange(2, (1, 4), 4, axes=axes):
            order[i, j - 1, k] = count
            count += 1

    order = blank((2, 3, 4))
    kernel(order)
    assert_array_equal(order.transpose(axes or (0, 1, 2)).ravel(), range(24))


def test_inner_ndrange_is_one_flat_loop(backend):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for p in x:
            digits = 0
            for i, j in lw.ndrange(3, x[p] % 4):
                if j == 1:
                    continue
                if 4 * i + j == x[p] // 2:
                    break
                digits = digits * 5 + i + j + 1
            out[p] = digits

    def expected(v):
        digits = 0
        for i, j in np.ndindex(3, v % 4):
            if j != 1:
                if 4 * i + j == v // 2:
                    break
                digits = digits * 5 + i + j + 1
        return digits

    x, out = integers(N), blank(N)
    kernel(x, out)
    assert out.tolist() == [expected(v) for v in x.tolist()]


def test_ndrange_iterates_in_python(frontend):
    assert [tuple(index) for index in lw.ndrange(2, (3, 5))] == [(0, 3), (0, 4), (1, 3), (1, 4)]
    assert list(lw.ndrange(2, (5, 3))) == []


@pytest.mark.parametrize("shape", [(), (19,), (3, 5, 2, 7), (2,) * 7], ids=str)
def test_grouped_works_at_any_rank(backend, shape):
    @lw.kernel
    def kernel(x: Template, stacked: Array):
        for index in lw.grouped(x):
            code = 0
            for axis in lw.static(range(len(x.shape))):
                code = code * 10 + index[axis]
            stacked[1, index] = x[index] + code

    values, stacked = integers(shape), blank((2, *shape))
    kernel(field_of(values), stacked)
    codes = sum(index * 10**k for k, index in enumerate(np.indices(shape)[::-1]))
    assert_array_equal(stacked, [blank(shape), values + codes])


def test_struct_for_at_any_depth(backend):
    values = integers((3, 4))
    weights = field_of(values, offset=(-1, 2))

    @lw.kernel
    def kernel(x: Array, out: Array):
        if x[0] >= 0:
            for p in x:
                out[p] = 0
        for p in x:
            for i, j in weights:
                out[p] += weights[i, j] * i * j * x[p]
            for q in x:
                out[p] += x[q] > x[p]

    x, out = integers(21), blank(21)
    kernel(x, out)
    weighted = np.sum(values * np.outer(range(-1, 2), range(2, 6)))
    assert_array_equal(out, weighted * x + (x > x[:, None]).sum(1))


def test_serialized_loop_may_break(backend):
    @lw.kernel
    def kernel(x: Array, out: Array, stop: int) -> int:
        found = -1
        lw.loop_config(serialize=True)
        for i in range(x.shape[0]):
            if x[i] == stop:
                found = i
                break
            out[i] = 1
        return found

    for stop in (0, 1, 15, 16, 17, N - 1, N):
        out = np.zeros(N, np.int32)
        assert kernel(np.arange(N, dtype=np.int32), out, stop) == (stop if stop < N else -1)
        assert_array_equal(out, np.arange(N) < stop)


def test_loop_config_hints_keep_results(backend):
    @lw.kernel
    def kernel(out: Array):
        lw.loop_config(block_dim=32, block_dim_adaptive=False, name="first")
        for i in range(out.shape[0]):
            out[i] = i
        lw.loop_config(parallelize=2)
        for i in range(out.shape[0]):
            out[i] += 1
        lw.loop_config(serialize=True)
        for i in out:
            out[i] *= 2

    out = blank(3000)
    kernel(out)
    assert_array_equal(out, 2 * np.arange(1, 3001))


def test_top_level_while(backend):
    @Twin
    def kernel(first: int, second: int) -> int:
        a, b = first, second
        while True:
            if b == 0:
                break
            a, b = b, a % b
        return a

    for pair in [(12, 18), (7, 0), (1071, 462)]:
        kernel.check(*pair)


def test_one_launch_of_more_than_2_to_the_31_iterations(frontend):
    @lw.kernel
    def kernel(n: int) -> lw.i64:
        visited = lw.i64(0)
        for i, j in lw.ndrange(3, n):
            if j >= n - 2:
                visited += i + 1
        return visited

    lw.init(arch=lw.cpu)
    assert kernel(2**30) == 12
