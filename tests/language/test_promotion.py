"""The types of constants and of mixed operations, seen through the values they give."""

import enum
import itertools

import numpy as np
import pytest

import lanewise as lw

from .support import FLOATS, INTEGERS, Array, blank, names_line, wrap


def promoted(a, b):
    def rank(name):
        dtype = np.dtype(name)
        return dtype.kind == "f", dtype.itemsize, dtype.kind == "u"

    return max(a, b, key=rank)


def test_every_pair_of_types(frontend):
    names = (*INTEGERS, "float16", *FLOATS)
    pairs = list(itertools.product(names, repeat=2))
    types = [(getattr(lw, a), getattr(lw, b)) for a, b in pairs]
    floating = [promoted(a, b).startswith("float") for a, b in pairs]

    @lw.kernel
    def kernel(one: int, out: Array):
        for k in lw.static(range(len(types))):
            two = lw.cast(one, types[k][0]) + lw.cast(one, types[k][1])
            unit = two // two
            # Each type has a mark of its own: the rounding of a third, or its extreme values.
            if lw.static(floating[k]):
                out[k] = unit / (two + unit)
            else:
                top = unit
                while top * two != 0:
                    top = top * two
                out[k] = top

    frontend.init(fast_math=False, unrolling_limit=0)
    out = blank(len(pairs), "float64")
    kernel(1, out)
    for (a, b), mark in zip(pairs, out.tolist(), strict=True):
        result = np.dtype(promoted(a, b))
        if result.kind == "f":
            assert mark == float(result.type(1 / 3)), (a, b)
        else:
            assert mark == wrap(1 << (8 * result.itemsize - 1), result), (a, b)


def test_mixed_operands_convert_before_the_operation(backend):
    @lw.kernel
    def kernel(s8: lw.i8, u8: lw.u8, s32: lw.i32, u32: lw.u32, s64: lw.i64, out: Array):
        out[0] = s8 + s8
        out[1] = u8 + u8
        out[2] = u8 + 100
        out[3] = s8 + u8
        out[4] = s32 < u32
        out[5] = s32 + u32
        out[6] = s64 + u32
        out[7] = s64 + 0.5
        out[8] = max(s32, u32)
        out[9] = u8 << s32 + 4
        out[10] = s8 ** (s32 + 5)
        out[11] = lw.select(s32, s32, u32)

    out = blank(12, "float64")
    kernel(-100, 200, -3, 1, 2**40 + 1, out)
    unsigned = 2**32 - 3
    assert out[:6].tolist() == [56, 144, 300, 100, 0, unsigned + 1]
    assert out[6:].tolist() == [2**40 + 2, 2**40, unsigned, 144, wrap(10000, "int8"), unsigned]


@pytest.mark.parametrize("real", FLOATS)
def test_default_fp(frontend, real):
    tenth = np.float64(0.1)

    @lw.kernel
    def kernel(one: lw.i64, wide: lw.f64, given: float, out: Array):
        third = 1 / 3
        out[0] = third
        out[1] = one / (3 * one)
        out[2] = wide * 0.1
        out[3] = wide * lw.f64(0.1)
        out[4] = given
        out[5] = float(one + 2**24)
        out[6] = lw.sqrt(2 * one)
        out[7] = wide * tenth

    frontend.init(default_fp=getattr(lw, real), fast_math=False)
    out = blank(8, "float64")
    kernel(1, 1, 0.7, out)
    expected = np.array([1 / 3, 1 / 3, 0.1, 0, 0.7, 2**24 + 1, 2**0.5, 0.1], real).tolist()
    expected[3] = 0.1
    assert out.tolist() == expected


@pytest.mark.parametrize("integer", ["int32", "int64"])
def test_default_ip(frontend, integer):
    @lw.kernel
    def kernel(given: int, small: lw.i8, real: float) -> tuple[lw.i64, lw.i64, lw.i64, lw.i64]:
        local = 2**30
        return local * 6, given * 6, small * 2**30, int(real) * 6

    frontend.init(default_ip=getattr(lw, integer))
    assert kernel(2**30, 6, 2.0**30) == (wrap(6 * 2**30, integer),) * 4


def test_indices_and_extents_are_wide_under_default_ip_i64(backend):
    @lw.kernel
    def kernel(out: Array, begin: int, scale: lw.i32):
        for i in range(begin, begin + 20):
            out[0, i - begin] = i
        for i, j in lw.ndrange((1, 2), 20):
            out[i, j] = j * scale + out.shape[1] * scale

    backend.init(default_ip=lw.i64)
    out = blank((2, 20), "int64")
    kernel(out, 2**40, 2**30)
    assert out.tolist() == [[2**40 + k for k in range(20)], [(k + 20) * 2**30 for k in range(20)]]


def test_constants_combine_in_python(frontend):
    big, tiny, five = 1 << 40, 1e-60, np.int64(5)

    class Kind(enum.IntEnum):
        FLUID = 3

    @lw.kernel
    def kernel(n: int) -> tuple[int, float, float, int, int, int]:
        return big >> 38, tiny * 1e60, (1e8 + 1) - 1e8, n + Kind.FLUID, n * five, -7 // 2

    assert kernel(2) == (4, 1.0, 1.0, 5, 10, -4)


def test_typed_literals_are_exact(backend):
    @lw.kernel
    def kernel() -> tuple[lw.u64, lw.u64, lw.i64, lw.f64, lw.u32]:
        return lw.u64(2**63), lw.u64(2**64 - 1), lw.i64(-(2**63)), lw.f64(0.1), lw.u32(0xFFFFFFFF)

    assert kernel() == (2**63, 2**64 - 1, -(2**63), 0.1, 2**32 - 1)


def test_first_assignment_fixes_the_type(frontend):
    @lw.kernel
    def kernel(x: float) -> tuple[float, lw.f64]:
        whole = 0
        whole += x
        wide: lw.f64 = 2**24
        wide += 1
        return whole, wide

    with pytest.warns(Warning) as caught:
        assert kernel(2.75) == (2.0, 2**24 + 1)
        assert kernel(0.5) == (0.0, 2**24 + 1)
    assert len(caught) == 1
    assert names_line(caught[0], "whole += x", __file__)


def test_zero_and_one_follow_their_argument(frontend):
    @lw.kernel
    def kernel(n: int, m: lw.math.mat2) -> tuple[int, lw.math.mat2, lw.math.mat2]:
        return lw.zero(n) - lw.one(n), lw.zero(m), lw.one(m)

    difference, zeros, ones = kernel(9, lw.Matrix([[1.0, 2.0], [3.0, 4.0]]))
    assert difference == -1
    assert (zeros.to_list(), ones.to_list()) == ([[0, 0], [0, 0]], [[1, 1], [1, 1]])
