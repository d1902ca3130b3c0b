"""Float operators, logical operators and the order of evaluation."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import FLOATS, Array, N, Template, Twin, assert_columns, blank, integers, reals


@lw.func
def counted(calls: Template, i, k, value):
    calls[i, k] += 1
    return value


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_division_and_rounding(backend, dtype):
    @lw.kernel
    def kernel(x: Array, y: Array, out: Array):
        for i in x:
            a, b = x[i], y[i]
            results = [a // b, a % b, lw.raw_mod(a, b), lw.floor(a), lw.ceil(a), lw.round(a)]
            results2 = [abs(a), min(a, b, 1), lw.max(a, b, -1), a**2, b**-1, lw.floor(a, lw.i32)]
            for k in lw.static(range(6)):
                out[i, k], out[i, 6 + k] = results[k], results2[k]
            out[i, 12], out[i, 13] = lw.ceil(a, int), lw.round(a, lw.i64)

    backend.init(fast_math=False)
    pairs = itertools.product(np.arange(-16, 17) / 4, (-2, -0.5, 0.25, 4))
    a, b = np.array(list(pairs), dtype).T.copy()
    out = blank((len(a), 14), dtype)
    kernel(a, b, out)
    away = np.trunc(a + np.copysign(0.5, a))
    floored = [a // b, a % b, np.fmod(a, b), np.floor(a), np.ceil(a), away, abs(a)]
    rest = [np.minimum(a, b).clip(max=1), np.maximum(a, b).clip(min=-1), a * a, 1 / b]
    assert_array_equal(out.T, [*floored, *rest, np.floor(a), np.ceil(a), away])


def test_rounding_near_the_limits_of_precision(backend):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            out[0, i], out[1, i], out[2, i] = lw.round(x[i]), lw.floor(x[i]), lw.ceil(x[i])

    x = np.float32([0.49999997, 2**23 + 1, 2**23 - 0.5, 3e9, 1e30, 1e-30, np.inf, np.nan])
    x = np.concatenate([x, -x])
    out = blank((3, len(x)), "float32")
    kernel(x, out)
    away = np.trunc(x.astype(np.float64) + np.copysign(0.5, x))
    assert_array_equal(out, [away, np.floor(x), np.ceil(x)])


def test_division_that_feeds_a_whole_number_is_exact_under_fast_math(backend):
    @lw.kernel
    def kernel(x: Array, y: Array, multiples: Array, out: Array, d: float):
        for i in x:
            a, b = x[i], y[i]
            out[0, i], out[1, i], out[2, i] = int(a / b), lw.floor(a / b), lw.ceil(a / b)
            out[3, i], out[4, i] = a // b, a % b
            out[5, i], out[6, i] = int(multiples[i] / 41.0), lw.floor(multiples[i] / d)

    q, y = integers((2, 999), 1, 999, dtype="float32")
    out = blank((7, 999), "float32")
    kernel(q * y, y, q * 41, out, 41)
    assert_array_equal(out, [q, q, q, q, 0 * q, q, q])


def test_nan_and_infinity_survive_fast_math(backend):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            v = x[i]
            tests = [v != v, v == v, v < 1, v >= 1, not v < 1, lw.math.isnan(v), lw.math.isinf(v)]
            for k in lw.static(range(7)):
                out[k, i] = tests[k]
            out[7, i], out[8, i] = v - v, v * 0
            out[9, i] = v == lw.math.inf

    x = np.resize(np.float32([np.nan, np.inf, -np.inf, 0, 2, 3e38, -1]), N)
    out = blank((10, N), "float32")
    kernel(x, out)
    with np.errstate(invalid="ignore"):
        tests = [x != x, x == x, x < 1, x >= 1, ~(x < 1), np.isnan(x), np.isinf(x)]
        assert_array_equal(out, [*tests, x - x, x * 0, x == np.inf])


@pytest.mark.parametrize("dtype", FLOATS)
def test_strict_arithmetic_is_ieee(backend, dtype):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in range(x.shape[1]):
            a, b, c = x[0, i], x[1, i], x[2, i]
            out[i, 0], out[i, 1], out[i, 2] = a * b + c, (a + 1000) - 1000, (a + b) + c
            out[i, 3], out[i, 4], out[i, 5] = a / b, a / 3, 1 / lw.sqrt(abs(c))
            out[i, 6] = 1 / (a * 0 + 0)

    backend.init(fast_math=False)
    a, b, c = x = reals((3, 500), dtype=dtype)
    out = blank((500, 7), dtype)
    kernel(x, out)
    expected = [a * b + c, (a + 1000) - 1000, (a + b) + c, a / b, a / 3, 1 / np.sqrt(abs(c))]
    assert_array_equal(out.T, [*expected, np.full(500, np.inf)])


def test_logical_operators_yield_the_deciding_operand(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            a, b, c = x[i] % 3, x[i + 1] % 4, x[i + 2]
            out[i, 0] = a and b
            out[i, 1] = a or b
            out[i, 2] = (a and b) or c
            out[i, 3] = not a
            out[i, 4] = a < b <= c != 7
            out[i, 5] = (a > 0) ^ (b > 0)
            out[i, 6] = (a > 0) & (b > 0) | (c > 15)

    kernel.sweep(counts=[N], columns=7)


def test_logical_operators_on_floats(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            a, b = x[i] % 2 * 0.5, x[i + 1] % 4 * 0.25
            out[i, 0] = a and b
            out[i, 1] = a or b
            out[i, 2] = not a

    kernel.sweep(counts=[N], columns=3, dtype="float32")


def test_skipped_operands_have_no_effects(backend):
    @lw.kernel
    def kernel(x: Array, calls: Array, out: Array):
        for i in x:
            v = x[i]
            out[i, 0] = v > 9 and counted(calls, i, 0, v)
            out[i, 1] = v > 9 or counted(calls, i, 1, v)
            out[i, 2] = counted(calls, i, 2, 1) if v > 9 else counted(calls, i, 3, 2)
            out[i, 3] = 3 < counted(calls, i, 4, v) < counted(calls, i, 5, 9)
            out[i, 4] = lw.select(v > 9, counted(calls, i, 6, 1), counted(calls, i, 7, 2))
            pair = lw.Vector([v, v])
            out[i, 5] = (counted(calls, i, 8, pair) if v > 9 else -pair).y

    x, calls, out = integers(N), np.zeros((N, 9), np.int32), blank((N, 6))
    kernel(x, calls, out)
    big, once = x > 9, np.ones(N)
    assert_array_equal(calls.T, [big, ~big, big, ~big, once, x > 3, once, once, big])
    expected = [big * x, np.where(big, 1, x), 2 - big, (x > 3) & (x < 9), 2 - big]
    assert_array_equal(out.T, [*expected, np.where(big, x, -x)])


def test_short_circuiting_can_be_switched_off(frontend):
    @lw.kernel
    def kernel(zero: int, cells: Array) -> int:
        return (zero and lw.atomic_add(cells[0], 1)) + (zero + 1 or lw.atomic_add(cells[1], 1))

    for enabled in (True, False):
        frontend.init(short_circuit_operators=enabled)
        cells = np.zeros(2, np.int32)
        assert kernel(0, cells) == 1
        assert_array_equal(cells, int(not enabled))


def test_operands_are_evaluated_left_to_right(backend):
    @lw.func
    def bump(counter: Template):
        counter += 1
        return counter

    @lw.kernel
    def kernel(out: Array):
        counter = 0
        out[0] = bump(counter) * 10 + bump(counter)
        v = lw.Vector([bump(counter), bump(counter)])
        out[1] = v.x * 10 + v.y
        counter = 1
        out[bump(counter)] += 5
        out[3] = counter

    out = np.zeros(4, np.int32)
    kernel(out)
    assert out.tolist() == [12, 34, 5, 2]


def test_augmented_assignments(backend):
    @lw.kernel
    def kernel(x: Array, out: Array, real: Array):
        for i in x:
            v = x[i]
            out[i, 0] *= v
            out[i, 1] //= v
            out[i, 2] %= v
            out[i, 3] **= v % 3
            out[i, 4] <<= v
            out[i, 5] >>= v
            real[i] /= 4

    x, out, real = integers(N, 1, 20), np.full((N, 6), -77, np.int32), reals(N)
    kernel(x, out, real)
    expected = {"*": -77 * x, "//": -77 // x, "%": -77 % x, "**": (-77) ** (x % 3)}
    assert_columns(out, {**expected, "<<": -77 << x, ">>": -77 >> x})
    assert_array_equal(real, reals(N) / 4)
