"""Compile-time evaluation: `static`, templates and containers."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import Array, N, Template, blank, field_of, integers

GAIN = 2


def test_static_branch_compiles_only_its_arm(frontend):
    @lw.kernel
    def kernel(mode: Template) -> int:
        result = 0
        if lw.static(mode == "vector"):
            result = lw.Vector([1, 2]).sum()
        elif lw.static(mode in ("a", "b")):
            result = 7
        elif lw.static(mode is None):
            result = -1
        else:
            result = mode[0] * mode[1]
        return result

    assert [kernel(mode) for mode in ("vector", "b", None, (4, 5))] == [3, 7, -1, 20]


def test_static_uses_python_rules(frontend):
    options, missing = {"order": 2, "names": ["u", "v"]}, None

    @lw.kernel
    def kernel() -> tuple[int, int, int, int]:
        order, count = lw.static(options["order"], len(options["names"]))
        fallback = lw.static(missing or 9)
        flag = lw.static(missing is not None and missing.size > 0)
        return lw.Vector.one(int, order + count).sum(), fallback, flag, lw.static(5 not in (1, 2))

    assert kernel() == (4, 9, 0, 1)


def test_static_conditional_arms_may_differ_in_kind(frontend):
    @lw.kernel
    def kernel(wide: Template, n: int) -> int:
        value = lw.Vector([n, n, n]) if lw.static(wide) else n
        return (value * lw.Vector([1, 2, 3])).sum() if lw.static(wide) else value

    assert (kernel(True, 2), kernel(False, 2)) == (12, 2)


def test_static_loops_over_each_iterable(frontend):
    @lw.kernel
    def kernel(out: Array):
        for i in lw.static(range(9, 0, -4)):
            out[0] = out[0] * 10 + i
        for k, v in lw.static(enumerate([4, 5])):
            out[1] = out[1] * 100 + 10 * (k + 1) + v
        for a, b in lw.static(zip((1, 2), (3, 4))):
            out[2] = out[2] * 100 + 10 * a + b
        for i, j in lw.static(lw.ndrange((1, 3), 2)):
            out[3] = out[3] * 100 + 10 * i + j
        for index in lw.static(lw.grouped(lw.ndrange(2, (1, 3)))):
            out[4] = out[4] * 10 + index.sum()
        for _ in lw.static(()):
            out[5] = 1

    out = np.zeros(6, np.int32)
    kernel(out)
    assert out.tolist() == [951, 1425, 1324, 10112021, 1223, 0]


def test_static_break_and_continue(frontend):
    sizes = (1, 2, 3, 4)

    @lw.kernel
    def kernel() -> int:
        digits = 0
        for k in lw.static(range(9)):
            if lw.static(k == 1):
                continue
            if lw.static(k == len(sizes)):
                break
            digits = digits * 10 + sizes[k]
        return digits

    assert kernel() == 134


def test_static_loop_left_under_a_runtime_condition(backend):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            digits = 0
            for k in lw.static(range(1, 6)):
                if x[i] % 5 == k:
                    continue
                for j in lw.static(range(2)):
                    if (x[i] + j) % 3 == 0:
                        break
                    digits += 100000
                if x[i] // 3 == k:
                    break
                digits += 10 ** (k - 1)
            out[i] = digits

    def expected(v):
        digits = 0
        for k in range(1, 6):
            if v % 5 != k:
                digits += 100000 * (0, 2, 1)[v % 3]
                if v // 3 == k:
                    break
                digits += 10 ** (k - 1)
        return digits

    x, out = integers(N), blank(N)
    kernel(x, out)
    assert out.tolist() == [expected(v) for v in x.tolist()]


def test_static_loop_around_parallel_loops(backend):
    fields = [field_of(integers(n)) for n in (5, 40)]

    @lw.kernel
    def kernel():
        for k in lw.static(range(2)):
            alias = lw.static(fields[k])
            for i in alias:
                alias[i] += k + 1

    kernel()
    assert_array_equal(fields[0].to_numpy(), integers(5) + 1)
    assert_array_equal(fields[1].to_numpy(), integers(40) + 2)


def test_long_unrolling_warns_unless_allowed(frontend):
    @lw.kernel
    def kernel() -> int:
        total = 0
        for k in lw.static(range(40)):
            total += k
        return total

    with pytest.warns(Warning, match="unroll"):
        assert kernel() == 780
    for limit in (0, 64):
        frontend.init(unrolling_limit=limit)
        assert kernel() == 780


def test_containers_hold_runtime_values(frontend):
    @lw.kernel
    def kernel(n: int, grid: Array) -> tuple[int, int, int, int, int]:
        v = lw.Vector([n, 2 * n, 3 * n])
        squares = [e * e for e in v]
        picked = [n + 10 * i + j for i in range(3) for j in range(2) if lw.static(i != j)]
        table = {k: n * k for k in lw.static((2, 5))}
        named = {"at": (1, n - 1)}
        return squares[2], len(picked), picked[1], table[5], grid[named["at"]]

    assert kernel(2, np.int32([[1, 2], [3, 4]])) == (36, 4, 12, 10, 4)


def test_templates_of_every_kind(frontend):
    @lw.func
    def halve(v):
        return v / 2

    @lw.kernel
    def kernel(x: lw.template, dtype: lw.Template, f: Template, shape: Template) -> float:
        return f(lw.cast(x[shape[0]], dtype)) + len(shape)

    a, b = field_of(np.float32([1.5, 4.5])), field_of(np.float32([8.5, 2.5]))
    assert kernel(a, lw.f32, halve, (1,)) == 3.25
    assert kernel(a, lw.i32, halve, (1,)) == 3
    assert kernel(b, lw.i32, halve, (1,)) == 2
    assert kernel(b, lw.i32, halve, (0, 0)) == 6
    assert kernel(b, lw.i32, lw.sqrt, (0, 0)) == pytest.approx(8**0.5 + 2)


def test_templates_specialise_by_value(frontend, capsys):
    @lw.kernel
    def kernel(value: Template, n: int) -> int:
        lw.static_print("compiling", value)
        return value[0] + n

    results = [kernel(tuple(value), n) for n, value in enumerate(([1000], [1000], [7], [1000]))]
    assert results == [1000, 1001, 9, 1003]
    assert capsys.readouterr().out == "compiling (1000,)\ncompiling (7,)\n"


def test_equal_templates_of_different_types_differ(frontend):
    @lw.kernel
    def kernel(value: Template, n: int) -> float:
        return n * value

    assert (kernel(4, 2**30), kernel(4.0, 2**30)) == (0, 2**32)


def test_captured_values_freeze_at_the_first_call(frontend):
    @lw.kernel
    def kernel(n: int) -> int:
        return n * factor

    factor = 3
    assert kernel(2) == 6
    factor = 4
    assert kernel(2) == 6
    frontend.init()
    assert kernel(2) == 8


def test_rebinding_a_captured_global_warns_once(frontend, monkeypatch):
    @lw.kernel
    def kernel(n: int) -> int:
        return n * GAIN

    assert kernel(5) == 10
    monkeypatch.setitem(globals(), "GAIN", 3)
    with pytest.warns(Warning, match="GAIN"):
        assert kernel(5) == 10
    assert kernel(5) == 10


def test_plain_python_helper_takes_only_static_values(frontend):
    def polynomial(v, coefficients):
        result = 0
        for c in coefficients:
            result = result * v + c
        return result

    @lw.kernel
    def kernel(n: int) -> int:
        return polynomial(n, (2, -3, 1))

    @lw.kernel
    def constant() -> int:
        return polynomial(5, (2, -3, 1)) + lw.static(polynomial(1, (4,)))

    with pytest.warns(lw.LanewiseWarning, match="polynomial.* at compile time"):
        assert kernel(5) == 36
    with pytest.warns(lw.LanewiseWarning, match="polynomial.* at compile time") as caught:
        assert constant() == 40
    assert len(caught) == 1
