"""Conversions between scalar types."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import INTEGERS, Array, N, any_bits, assert_columns, blank, integers, reals

INTEGER_TYPES = tuple(getattr(lw, name) for name in INTEGERS)


def test_type_names():
    short = "i8 i16 i32 i64 u8 u16 u32 u64 u1 f16 f32 f64".split()
    long = [*INTEGERS, "uint1", "float16", "float32", "float64"]
    for a, b in zip(short, long, strict=True):
        assert getattr(lw, a) == getattr(lw, b) == getattr(lw.types, a) == getattr(lw.types, b)
    assert len({getattr(lw, name) for name in short}) == len(short)


def test_between_all_integer_types(backend):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            for a, source in lw.static(enumerate(INTEGER_TYPES)):
                for b, target in lw.static(enumerate(INTEGER_TYPES)):
                    out[a, b, i] = lw.cast(lw.cast(lw.cast(x[i], source), target), lw.i64)

    x, out = any_bits(N, "int64"), blank((8, 8, N), "int64")
    kernel(x, out)
    expected = [[x.astype(a).astype(b).astype("int64") for b in INTEGERS] for a in INTEGERS]
    assert_array_equal(out, expected)


@pytest.mark.parametrize("real", ["float32", "float64"])
def test_between_integers_and_floats(backend, real):
    real_type = getattr(lw, real)

    @lw.kernel
    def kernel(bits: Array, x: Array, rounded: Array, truncated: Array):
        for i in bits:
            for k, integer in lw.static(enumerate(INTEGER_TYPES)):
                rounded[i, k] = lw.cast(lw.cast(bits[i], integer), real_type)
                truncated[i, k] = lw.cast(lw.cast(x[k, i], integer), lw.i64)

    limits = [np.iinfo(name) for name in INTEGERS]
    x = np.array([reals(N, 0.99 * t.min, 0.99 * t.max, dtype=real) for t in limits])
    x[:, :3], x[:4, 3:5] = [0.99, 1.5, 2.5], [-0.99, -1.5]
    bits, rounded, truncated = any_bits(N, "int64"), blank((N, 8), real), blank((N, 8), "int64")
    kernel(bits, x, rounded, truncated)
    assert_columns(rounded, {t: bits.astype(t).astype(real) for t in INTEGERS})
    assert_columns(truncated, {t: x[k].astype(t).astype("int64") for k, t in enumerate(INTEGERS)})


def test_between_floats(backend):
    @lw.kernel
    def kernel(x: Array, single: Array, back: Array):
        for i in x:
            single[i] = lw.f32(x[i])
            back[i] = lw.f64(lw.f32(x[i]))

    x = np.append(reals(N, dtype="float64"), [np.inf, -np.inf, np.nan, 1e300, 1 + 2.0**-24])
    single, back = blank(len(x), "float32"), blank(len(x), "float64")
    kernel(x, single, back)
    with np.errstate(over="ignore"):
        assert_array_equal(single, x.astype(np.float32))
    assert_array_equal(back, single)


def test_truth_is_being_nonzero(backend):
    @lw.kernel
    def kernel(x: Array, y: Array, flags: Array, out: Array):
        for i in x:
            flags[i] = bool(x[i])
            out[i, 0] = lw.cast(x[i], lw.u1)
            out[i, 1] = bool(y[i])
            out[i, 2] = float(flags[i])
            out[i, 3] = int(x[i] > 0) + int(y[i] > 0)

    x = np.resize(np.int64([0, 1, 2, 256, -1, 2**40]), N)
    y = np.resize(np.float32([0, -0.0, 0.25, -3, np.inf]), N)
    flags, out = np.zeros(N, bool), blank((N, 4), "float32")
    kernel(x, y, flags, out)
    assert_array_equal(flags.view(np.uint8), x != 0)
    assert_array_equal(out.T, [x != 0, y != 0, x != 0, 1 * (x > 0) + (y > 0)])


def test_bit_cast(backend):
    @lw.kernel
    def kernel(x: Array, y: Array, narrow: Array, wide: Array):
        for i in x:
            narrow[i] = lw.bit_cast(x[i], lw.u32)
            wide[i] = lw.bit_cast(y[i], lw.i64)
            x[i] = lw.bit_cast(narrow[i] ^ lw.u32(2**31), lw.f32)

    x, y = reals(N), reals(N, dtype="float64")
    narrow, wide = blank(N, "uint32"), blank(N, "int64")
    kernel(x, y, narrow, wide)
    assert_array_equal(narrow, reals(N).view(np.uint32))
    assert_array_equal(wide, y.view(np.int64))
    assert_array_equal(x, -reals(N))


def test_builtin_casts_are_elementwise(frontend):
    @lw.kernel
    def kernel(v: lw.math.vec3) -> tuple[lw.math.vec3, lw.math.vec3, lw.math.vec3]:
        return int(v), float(int(v)) / 2, lw.cast(v, lw.i8)

    results = [r.to_list() for r in kernel(lw.Vector([1.9, -3.9, 0.2]))]
    assert results == [[1, -3, 0], [0.5, -1.5, 0], [1, -3, 0]]


def test_typed_constructors_cast_literals_of_the_other_kind(frontend):
    @lw.kernel
    def kernel() -> tuple[float, float, float]:
        return lw.f32(1), lw.i32(1.5), lw.i32(-1.5)

    assert kernel() == (1.0, 1.0, -1.0)


def test_widening_stores_are_silent(backend):
    @lw.kernel
    def kernel(x: Array, wide: Array, real: Array):
        for i in x:
            wide[i] = x[i]
            real[i] = x[i]

    x, wide, real = integers(N, -128, 128, dtype="int8"), blank(N, "int64"), blank(N, "float32")
    kernel(x, wide, real)
    assert_array_equal([wide, real], [x, x])


def test_narrowing_stores_convert(backend):
    @lw.kernel
    def kernel(x: Array, whole: Array, byte: Array):
        for i in x:
            whole[i] = x[i]
            byte[i] = whole[i]

    x, whole, byte = reals(N, -999, 999), blank(N), blank(N, "uint8")
    with pytest.warns(Warning):
        kernel(x, whole, byte)
    assert_array_equal(whole, np.trunc(x))
    assert_array_equal(byte, whole % 256)
