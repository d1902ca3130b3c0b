"""Parallel loops that combine their iterations into one value."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import TRIP_COUNTS, Array, N, Template, Twin, blank, field_of, integers, reals


@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64", "float32", "float64"])
def test_each_operation_starts_from_the_given_value(backend, dtype):
    @lw.kernel
    def kernel(n: int, x: Array, out: Array):
        total, rest, low, high = out[0], out[1], out[2], out[3]
        for i in range(n):
            total += x[i]
            rest -= x[i]
            lw.atomic_min(low, x[i])
            lw.atomic_max(high, -x[i])
            out[4] += x[i]
        out[0], out[1], out[2], out[3] = total, rest, low, high

    for n in TRIP_COUNTS:
        x, out = integers(n + 1, 10, 99, dtype=dtype), np.array([3, 4, 120, -120, 5]).astype(dtype)
        total = int(x[:n].sum())
        extremes = [min([120, *x[:n].tolist()]), -min([120, *x[:n].tolist()])]
        kernel(n, x, out)
        assert_array_equal(
            out, np.array([3 + total, 4 - total, *extremes, 5 + total]).astype(dtype)
        )


def test_bitwise_and_product_reductions(backend):
    @lw.kernel
    def kernel(n: int, x: Array) -> tuple[int, int, int, int, int]:
        every, some, parity, product, found = -1, 0, 5, 3, False
        for i in range(n):
            every &= ~(1 << x[i])
            some |= 1 << x[i]
            parity ^= x[i]
            lw.atomic_mul(product, 2 * x[i] + 1)
            found |= x[i] == 7
        return every, some, parity, product, found

    for n in TRIP_COUNTS:
        x = integers(n + 1)
        used = x[:n]
        some, product = np.bitwise_or.reduce(1 << used), np.prod([3, *2 * used + 1], dtype=np.int32)
        assert kernel(n, x) == (~some, some, 5 ^ np.bitwise_xor.reduce(used), product, 7 in used)


def test_reductions_under_divergent_control_flow(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array) -> int:
        total, visits = 100, 0
        for i in range(n):
            visits += 1
            if x[i] < 3:
                continue
            if x[i] > 12:
                out[0] += n
            for j in range(x[i] % 5):
                if x[i + j] == 4:
                    break
                total += j
                out[1 + j] += 1
            total -= 1
        out[6] = visits
        return total

    kernel.sweep()


def test_assignments_that_spell_a_reduction(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        lo, hi = x[n], -x[n]
        for i in range(n):
            lo = min(lo, x[i] + 5 - i)
            if i % 3 != 1:
                hi = max(x[i] - 50 + i, hi)
        out[0], out[1] = lo, hi

    for dtype in ("int32", "float32"):
        kernel.sweep(dtype=dtype)


def test_minimum_by_assignment_across_threads(compiled):
    @lw.kernel
    def lowest(x: Array) -> float:
        lo = lw.math.inf
        for i in x:
            lo = min(lo, x[i])
        return lo

    x = reals(2**20)
    assert lowest(x[:0]) == np.inf
    for k, position in enumerate((0, 5, 2**19 + 3, 2**20 - 1)):
        x[position] = -2 - k
        assert lowest(x) == -2 - k


def test_vector_and_matrix_accumulators(backend):
    @lw.kernel
    def kernel(p: lw.types.ndarray(lw.math.vec2, 2)) -> tuple[lw.math.vec2, lw.math.mat2, float]:
        total, moment, top = lw.math.vec2(1), lw.math.mat2(0), lw.math.vec2(-1)
        for index in lw.grouped(p):
            total += p[index]
            moment += p[index].outer_product(p[index])
            lw.atomic_max(top, p[index])
        return total, moment, top.y

    for shape in [(1, 1), (40, 3), (7, 65)]:
        p = integers((*shape, 2), dtype="float32")
        flat = p.reshape(-1, 2)
        total, moment, top = kernel(p)
        assert_array_equal(total.to_numpy(), 1 + flat.sum(0))
        assert_array_equal(moment.to_numpy(), flat.T @ flat)
        assert top == flat[:, 1].max()


def test_results_feed_later_loops_and_launches(backend):
    values = integers(N)
    x, grand_total = field_of(values), lw.field(lw.i32, shape=())

    @lw.func
    def total_of(field: Template):
        total = 0
        for i in field:
            total += field[i]
        return total

    @lw.kernel
    def kernel(out: Array):
        mean = total_of(x) // N
        for i in x:
            out[i] = x[i] - mean
            grand_total[None] += out[i] ** 2

    out = blank(N)
    kernel(out)
    kernel(out)
    assert_array_equal(out, values - values.sum() // N)
    assert grand_total[None] == 2 * np.sum(out**2)


def test_inner_reduction_belongs_to_its_iteration(backend):
    @Twin
    def kernel(x: Array, out: Array):
        for i in range(x.shape[0]):
            total, low = 0.0, 99.0
            for j in range(x.shape[1]):
                total += x[i, j]
                low = min(low, x[i, j] + 1)
            out[i] = total * 100 + low

    for shape in [(1, 300), (3, 17), (17, 3), (N, 33)]:
        kernel.check(integers(shape, dtype="float32"), blank(shape[0], "float32"))


@pytest.mark.parametrize("shape", [(1, 1), (1, N), (N, 1), (3, 3)])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_updates_of_an_iterations_own_element_round_one_by_one(backend, shape, dtype):
    @lw.kernel
    def kernel(x: Template, step: Template):
        for i, j in x:
            for _ in range(3):
                x[i, j] += step[i, j]

    backend.init(fast_math=False)
    x = field_of(np.ones(shape, dtype))
    kernel(x, field_of(np.full(shape, 0.4 * np.finfo(dtype).eps, dtype)))
    assert_array_equal(x.to_numpy(), 1)


@pytest.mark.parametrize("threads", [1, 3])
def test_long_float_sums_stay_accurate(compiled, threads):
    """Adding one at a time, a float32 sum of ones stalls at 2**24."""
    compiled.init(cpu_max_num_threads=threads)
    cell = lw.field(lw.f32, shape=())

    @lw.kernel
    def kernel(n: int, x: Array) -> tuple[float, float]:
        count, total = 0.0, 0.0
        for i in range(n):
            count += 1.0
            total += x[i & 1023]
            cell[None] += 1.0
        return count, total

    x = reals(1024, 0, 1)
    count, total = kernel(2**25, x)
    assert count == cell[None] == 2**25
    assert total == pytest.approx(2**15 * x.sum(dtype=np.float64), rel=1e-4)


def test_nan_and_infinity_reach_the_sum(backend):
    @lw.kernel
    def kernel(x: Array) -> float:
        total = 0.0
        for i in x:
            total += x[i]
        return total

    for special in (np.inf, -np.inf, np.nan):
        x = reals(3000)
        x[1234] = special
        assert_array_equal(kernel(x), special)
