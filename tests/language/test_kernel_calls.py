"""Scalars, vectors and matrices on their way into and out of a kernel."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import Array, N, blank


def test_every_scalar_type_round_trips(backend):
    result = tuple[lw.i8, lw.f64, lw.u8, lw.i64, lw.i16, lw.f32, lw.u16, lw.u64, lw.u1, lw.u32]

    @lw.kernel
    def kernel(
        a: lw.i8,
        b: lw.f64,
        c: lw.u8,
        d: lw.i64,
        e: lw.i16,
        f: lw.f32,
        g: lw.u16,
        h: lw.u64,
        i: lw.u1,
        j: lw.u32,
    ) -> result:
        return a, b, c, d, e, f, g, h, i, j

    values = (-128, 0.1, 255, -(2**63), -32768, 0.25, 65535, 2**64 - 1, 1, 2**32 - 1)
    returned = kernel(*values)
    assert returned == values
    assert [type(v) for v in returned] == [type(v) for v in values]


def test_arguments_convert_and_results_are_cast(frontend):
    @lw.kernel
    def kernel(n: int, x: float, flag: bool) -> tuple[float, int, int]:
        return n, x, flag

    assert kernel(3, 2, True) == (3.0, 2, 1)
    assert kernel(np.int64(3), np.float32(-2.5), False) == (3.0, -2, 0)
    assert kernel(True, np.int8(4), True) == (1.0, 4, 1)


def test_vectors_and_matrices_by_value(backend):
    matrix = lw.types.matrix(2, 3, lw.f64)

    @lw.kernel
    def kernel(m: matrix, v: lw.math.ivec3, out: Array) -> tuple[matrix, lw.math.ivec3]:
        for i in out:
            out[i] = m[i % 2, i % 3] * v[i % 3]
        return -m, v.zyx

    m, i = np.arange(6).reshape(2, 3) + 0.1, np.arange(N)
    for v in (lw.Vector([1, 2, 3]), [1, 2, 3], np.int32([1, 2, 3])):
        out = blank(N, "float64")
        negated, flipped = kernel(lw.Matrix(m.tolist(), dt=lw.f64), v, out)
        assert isinstance(negated, lw.Matrix)
        assert (negated.to_list(), flipped.to_list()) == ((-m).tolist(), [3, 2, 1])
        assert_array_equal(out, m[i % 2, i % 3] * (i % 3 + 1))


def test_keywords_and_string_annotations(frontend):
    @lw.kernel
    def kernel(a: "int", b: "lw.f32") -> "lw.f32":
        return a - b

    assert kernel(5, 1) == kernel(5, b=1) == kernel(b=1, a=5) == 4


def test_string_annotations_see_enclosing_names(frontend):
    real = lw.f64

    @lw.kernel
    def kernel(x: "real") -> "real":
        return x

    assert kernel(0.1) == 0.1


def test_string_annotations_of_a_struct_see_enclosing_names(frontend):
    real = lw.f64

    @lw.dataclass
    class Weight:
        mass: "real"

    @lw.kernel
    def kernel(x: lw.f64) -> lw.f64:
        return Weight(x).mass

    assert kernel(0.1) == 0.1


def test_defaults_and_keyword_only_parameters(frontend):
    @lw.kernel
    def kernel(a: int, b: int = 2, *, c: int = 3, d: lw.template() = 4) -> int:
        return ((a * 10 + b) * 10 + c) * 10 + d

    assert (kernel(1), kernel(1, 5, d=6), kernel(c=7, a=8)) == (1234, 1536, 8274)
    with pytest.raises(lw.LanewiseSyntaxError):
        kernel(1, 2, 3)


def test_kernels_without_a_result(frontend):
    @lw.kernel
    def annotated(out: Array) -> None:
        out[0] = 1

    @lw.kernel
    def bare(out: Array):
        out[1] = 2

    out = blank(2)
    assert (annotated(out), bare(out), out.tolist()) == (None, None, [1, 2])


def test_return_in_a_static_branch_ends_compilation(frontend):
    @lw.kernel
    def kernel(early: lw.template()) -> int:
        if lw.static(early):
            return 1
        lw.static_assert(not early)
        return 2

    assert (kernel(True), kernel(False)) == (1, 2)


def test_three_hundred_arguments(backend, load):
    names = [f"a{k}" for k in range(300)]
    parameters = ", ".join(f"{name}: int" for name in names)
    body = "".join(f"    total += {k} * {name}\n" for k, name in enumerate(names))
    source = f"@lw.kernel\ndef kernel({parameters}) -> int:\n    total = 0\n{body}    return total"
    assert load(source).kernel(*range(300)) == sum(k * k for k in range(300))


def test_caching_promises_restrict_nothing(frontend):
    x, gain = lw.field(lw.i32, shape=()), 3

    @lw.kernel(fastcache=True)
    def write():
        x[None] = gain

    @lw.kernel(pure=True)
    def read() -> int:
        return x[None] + gain

    write()
    assert read() == 6
