"""Integer arithmetic of every width, against Python's unbounded integers."""

import itertools
import operator

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import INTEGERS, Array, N, any_bits, assert_columns, blank, integers, wrap


def operand_pairs(dtype):
    """Return every pair of corner values, followed by random pairs."""
    limits = np.iinfo(dtype)
    corners = [0, 1, 2, 7, -1, -2, -7, limits.min, limits.min + 1, limits.max - 1, limits.max]
    pairs = np.array(list(itertools.product([wrap(c, dtype) for c in corners], repeat=2)), dtype)
    return np.concatenate([pairs, any_bits((50, 2), dtype)]).T.copy()


def exactly(function, a, b):
    pairs = zip(a.tolist(), b.tolist(), strict=True)
    return np.array([wrap(function(x, y), a.dtype) for x, y in pairs], a.dtype)


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_operators_wrap(backend, dtype):
    bits = np.iinfo(dtype).bits

    @lw.kernel
    def kernel(x: Array, y: Array, out: Array):
        for i in x:
            a, b = x[i], y[i]
            s = lw.cast(b, lw.i32) & (bits - 1)
            arithmetic = [a + b, a - b, a * b, -a, abs(a), min(a, b), max(a, b)]
            bitwise = [a & b, a | b, a ^ b, ~a, a << s, a >> s, lw.bit_shr(a, s)]
            order = [a < b, a <= b, a == b, a != b, a >= b, a > b]
            for k in lw.static(range(7)):
                out[i, k] = arithmetic[k]
                out[i, 7 + k] = bitwise[k]
            for k in lw.static(range(6)):
                out[i, 14 + k] = order[k]

    rules = {
        **{name: getattr(operator, name) for name in ("add", "sub", "mul")},
        "neg": lambda a, b: -a,
        "abs": lambda a, b: abs(a),
        "min": min,
        "max": max,
        **{name: getattr(operator, name) for name in ("and_", "or_", "xor")},
        "invert": lambda a, b: ~a,
        "<<": lambda a, b: a << b % bits,
        ">>": lambda a, b: a >> b % bits,
        "bit_shr": lambda a, b: a % 2**bits >> b % bits,
        **{name: getattr(operator, name) for name in ("lt", "le", "eq", "ne", "ge", "gt")},
    }
    x, y = operand_pairs(dtype)
    out = blank((len(x), len(rules)), dtype)
    kernel(x, y, out)
    assert_columns(out, {name: exactly(rule, x, y) for name, rule in rules.items()})


@pytest.mark.parametrize("dtype", INTEGERS)
def test_division_never_traps(backend, dtype):
    @lw.kernel
    def kernel(x: Array, y: Array, out: Array):
        for i in x:
            out[i, 0] = x[i] // y[i]
            out[i, 1] = x[i] % y[i]
            out[i, 2] = lw.raw_div(x[i], y[i])
            out[i, 3] = lw.raw_mod(x[i], y[i])

    rules = {
        "//": lambda a, b: b and a // b,
        "%": lambda a, b: b and a % b,
        "raw_div": lambda a, b: b and truncated(a, b),
        "raw_mod": lambda a, b: b and a - b * truncated(a, b),
    }
    x, y = operand_pairs(dtype)
    out = blank((len(x), 4), dtype)
    kernel(x, y, out)
    assert_columns(out, {name: exactly(rule, x, y) for name, rule in rules.items()})


def test_division_by_constants_and_uniform_values(backend):
    divisors = (1, 2, 3, 8, 1000, 2**31 - 1, -2, -7)

    @lw.kernel
    def kernel(x: Array, out: Array, uniform: int):
        for i in x:
            for k, d in lw.static(enumerate(divisors)):
                out[k, 0, i], out[k, 1, i] = x[i] // d, x[i] % d
            out[8, 0, i], out[8, 1, i] = x[i] // uniform, x[i] % uniform
            out[9, 0, i], out[9, 1, i] = (i - 40) // 4, (i - 40) % 4

    x = np.concatenate([operand_pairs("int32")[0], np.arange(-20, 20, dtype=np.int32)])
    for uniform in (5, -16, 1):
        out = blank((10, 2, len(x)))
        kernel(x, out, uniform)
        assert_array_equal(out[:9], [np.divmod(x, d) for d in (*divisors, uniform)])
        assert_array_equal(out[9], np.divmod(np.arange(len(x)) - 40, 4))


def test_folded_division_never_traps(backend):
    @lw.kernel
    def kernel(n: int) -> tuple[int, int, int, int, int, int]:
        zero, minus_one, lowest = 0, -1, -(2**31)
        return n // zero, n % zero, 7 // zero, lowest // minus_one, lowest % minus_one, n // n

    assert kernel(0) == (0, 0, 0, -(2**31), 0, 0)
    assert kernel(9) == (0, 0, 0, -(2**31), 0, 1)


def test_division_by_zero_raises_in_debug(backend):
    @lw.kernel
    def kernel(x: Array, out: Array, remainder: bool):
        for i in x:
            out[i] = 100 % x[i] if remainder else 100 // x[i]

    backend.init(debug=True)
    x, out = integers(N, 1, 20), blank(N)
    for remainder in (False, True):
        with pytest.raises(lw.LanewiseRuntimeError, match="zero"):
            kernel(np.where(np.arange(N) == 37, 0, x), out, remainder)
    kernel(x, out, False)
    assert_array_equal(out, 100 // x)


def test_powers(backend):
    @lw.kernel
    def kernel(x: Array, e: Array, out: Array):
        for i in x:
            out[i, 0] = x[i] ** e[i]
            out[i, 1] = x[i] ** 0
            out[i, 2] = pow(x[i], 3)
            out[i, 3] = lw.pow(2, e[i])

    x, e, out = integers(N, -9, 10), integers(N, 0, 31, seed=1), blank((N, 4))
    kernel(x, e, out)
    assert_columns(out, {"x**e": exactly(pow, x, e), "x**0": 1, "x**3": x**3, "2**e": 2**e})


def test_negative_exponent_raises_in_debug(backend):
    @lw.kernel
    def kernel(base: int, exponent: int) -> int:
        return base**exponent

    backend.init(debug=True)
    assert kernel(2, 5) == 32
    with pytest.raises(lw.LanewiseAssertionError, match=r"(?i)negative"):
        kernel(2, -1)


def test_rewrites_respect_wrapping(backend):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            v = x[i]
            out[i, 0] = v + 1 > v
            out[i, 1] = (v * 2) // 2
            out[i, 2] = abs(v) >= 0
            out[i, 3] = (v << 4) >> 4
            out[i, 4] = v - 1 < 5

    x = operand_pairs("int32")[1]
    out = blank((len(x), 5))
    kernel(x, out)
    expected = [x + 1 > x, (x * 2) // 2, abs(x) >= 0, (x << 4) >> 4, x - 1 < 5]
    assert_array_equal(out.T, expected)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_a_negation_wraps_before_abs_sees_it(backend, dtype):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            out[i] = abs(-x[i])

    x = operand_pairs(dtype)[1]
    out = blank(len(x), dtype)
    kernel(x, out)
    assert_array_equal(out, abs(-x))


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_every_bit_of_a_shift_count_matters(backend, dtype):
    @lw.kernel
    def kernel(x: Array, count: Array, out: Array):
        for i in x:
            out[i, 0] = x[i] << count[i]
            out[i, 1] = x[i] >> count[i]
            out[i, 2] = lw.bit_shr(x[i], count[i])

    counts = [0, 5, 63, 64, 2**31, 2**32, 2**32 + 5, 2**62 + 1]
    x, out = np.full(len(counts), 2**40 + 1, dtype), blank((len(counts), 3), dtype)
    kernel(x, np.array(counts, dtype), out)
    count = np.array(counts, dtype)
    assert_array_equal(out.T, [x << count, x >> count, x >> count])
