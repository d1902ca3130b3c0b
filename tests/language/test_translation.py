"""How the front end finds source, shares funcs, joins returns and refuses runaway programs."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw

from .support import Array, Template, Twin, field_of, reals

I32 = np.iinfo(np.int32)


def test_returns_meet_in_their_common_type(backend):
    @lw.func
    def halve(n):
        if n < 0:
            return 0, lw.Vector([n, n])
        for k in range(n):
            if k == 3:
                return 0.5, lw.Vector([0.25, k])
        return n, lw.Vector([1, 2])

    @lw.kernel
    def kernel(out: Array):
        for i in range(3):
            a, v = halve(4 * i - 2)
            out[i, 0], out[i, 1], out[i, 2] = a, v.x, v.y

    out = np.zeros((3, 3), np.float32)
    kernel(out)
    assert_array_equal(out, [[0, -2, -2], [2, 1, 2], [0.5, 0.25, 3]])


def test_jump_after_a_runtime_jump_in_a_static_loop(backend):
    @lw.func
    def first_at_least(n):
        for k in lw.static(range(4)):
            if k < n:
                continue
            return k
        return -1

    @lw.kernel
    def kernel(out: Array):
        for i in out:
            out[i] = first_at_least(i)

    out = np.zeros(6, np.int32)
    kernel(out)
    assert_array_equal(out, [0, 1, 2, 3, -1, -1])


def test_ranges_at_the_ends_of_the_index_type(backend):
    @Twin
    def kernel(begin: int, end: int, step: int) -> int:
        digest = 0
        for _ in range(1):
            for i in range(begin, end, step):
                digest = (digest * 7 + i % 1000) % 9973
            for i in reversed(range(begin, end, step)):
                digest = (digest * 7 + i % 1000) % 9973
        return digest

    kernel.check(I32.min, I32.max, 2**30)
    kernel.check(I32.max, I32.min, I32.min)
    kernel.check(I32.max - 5, I32.max, 2)
    kernel.check(I32.min + 5, I32.min, -1)
    kernel.check(3, 3, -2)


def test_loop_bound_that_does_not_fit_is_an_error(backend):
    @lw.kernel
    def kernel(n: lw.i64) -> int:
        count = 0
        for _ in range(n):
            count += 1
        return count

    assert kernel(5) == 5
    with pytest.raises(lw.LanewiseRuntimeError, match="out of range for i32"):
        kernel(2**32 + 5)


def test_while_condition_declares_for_its_body(backend):
    @Twin
    def kernel(n: int) -> int:
        rest, total = n, 0
        while (digit := rest % 10) != 0:
            rest //= 10
            if digit == 5:
                continue
            total += digit
        return total

    for n in (0, 1234, 90153):
        kernel.check(n)


def test_func_returns_an_array_that_it_was_given(backend):
    @lw.func
    def second(a, b):
        return b

    @lw.kernel
    def kernel(a: Array, b: Array):
        second(a, b)[0] = 1
        second(b, a)[1] = 2

    a, b = np.zeros(2, np.int32), np.zeros(2, np.int32)
    kernel(a, b)
    assert (a.tolist(), b.tolist()) == ([0, 2], [1, 0])


def test_func_appends_to_its_callers_list_at_every_call(frontend):
    @lw.func
    def push(items: Template, value):
        items.append(value * 2)

    @lw.kernel
    def kernel(n: int) -> int:
        items = []
        push(items, n)
        push(items, n + 1)
        return sum(items) * 10 + len(items)

    assert kernel(3) == 142


def test_equal_constants_of_different_types_are_different_keys(frontend):
    @lw.func
    def half(k: Template, n):
        return (n * k) // 2 + 0.0 if lw.static(k is not True) else -1.0

    @lw.kernel
    def kernel(n: int) -> tuple[float, float, float]:
        return half(1, n), half(1.5, n), half(True, n)

    assert kernel(5) == (2, 3, -1)


def test_value_that_escapes_its_branch_is_an_error(frontend):
    leaked = []

    @lw.kernel
    def branches(n: int) -> int:
        items = []
        if n > 0:
            items.append(n + 1)
        return items[0]

    @lw.kernel
    def leaks(n: int):
        leaked.append(n)

    @lw.kernel
    def reuses() -> int:
        return leaked[0]

    leaks(1)
    assert repr(leaked[0]) == "<runtime i32>"
    for call in (lambda: branches(1), reuses):
        with pytest.raises(lw.LanewiseCompilationError, match="outside the code that computes"):
            call()


def test_func_that_can_fall_off_its_end_is_an_error(frontend):
    @lw.func
    def partial(n):
        if n > 0:
            return n

    @lw.kernel
    def kernel(n: int) -> int:
        return partial(n)

    with pytest.raises(lw.LanewiseSyntaxError, match="without returning"):
        kernel(1)


def test_runaway_programs_are_errors(frontend):
    @lw.func
    def deeper(k: Template):
        return deeper(k + 1)

    @lw.kernel
    def recurses() -> int:
        return deeper(0)

    @lw.kernel
    def unrolls():
        for _ in lw.static(itertools.count()):
            pass

    with pytest.raises(lw.LanewiseCompilationError, match="recursion") as caught:
        recurses()
    assert len(str(caught.value).splitlines()) < 60
    too_large = pytest.raises(lw.LanewiseCompilationError, match="too large")
    with pytest.warns(lw.PerformanceWarning), too_large:
        unrolls()


def test_host_method_of_an_array_is_refused(frontend):
    cells = field_of(np.arange(3, dtype=np.int32))

    @lw.kernel
    def kernel() -> int:
        return cells.to_numpy()[1]

    with pytest.raises(lw.LanewiseSyntaxError, match="only from Python"):
        kernel()


def test_sum_of_comparisons_is_one_bit_wide_and_warns(frontend):
    @lw.kernel
    def kernel(n: int) -> tuple[int, int]:
        return (n > 0) + (n > 1), int(n > 0) + (n > 1)

    with pytest.warns(lw.LanewiseWarning, match="one bit"):
        assert kernel(2) == (0, 2)


@pytest.mark.parametrize("n", [1, 4, 5, 12])
def test_inverse_in_a_kernel_and_in_python(frontend, n):
    matrix = lw.types.matrix(n, n, lw.f64)

    @lw.kernel
    def kernel(a: matrix) -> matrix:
        return a.inverse()

    values = reals((n, n), dtype="float64", seed=n)
    for inverse in (kernel(matrix(values)), matrix(values).inverse()):
        assert_allclose(inverse.to_numpy(), np.linalg.inv(values), rtol=1e-9)


def test_source_with_lines_that_dedent(frontend, load):
    program = load(
        'if True:\n  @lw.kernel\n  def kernel(\n      n: int,\n  ) -> int:\n    """Text\n'
        'at the margin."""\n# A comment.\n    return (n +\n1)\n  after = 1'
    )
    assert program.kernel(1) == 2


def test_source_is_recovered_from_the_command_line():
    script = (
        "import lanewise as lw\nlw.init(_interpret=True)\n"
        "@lw.kernel\ndef double(n: int) -> int:\n    return 2 * n\nprint(double(21))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split()[-1:] == ["42"], result.stderr


def test_missing_source_says_what_to_do(frontend):
    scope = {"lw": lw}
    exec(compile("\n".join(["@lw.kernel", "def kernel(): pass"]), "/no/such.py", "exec"), scope)
    with pytest.raises(lw.LanewiseCompilationError, match=r"(?s)cannot find the source.*file"):
        scope["kernel"]()


def test_field_without_its_index_is_an_error(frontend):
    flag = lw.field(lw.i32, shape=())

    @lw.kernel
    def kernel() -> int:
        return 1 if flag == 0 else 2

    with pytest.raises(lw.LanewiseTypeError, match=r"\[None\]"):
        kernel()


def test_func_takes_a_loop_domain_with_runtime_bounds(backend):
    @lw.func
    def number(domain: Template, out: Template):
        for i in domain:
            out[i] += i

    @lw.kernel
    def kernel(n: int, out: Array):
        number(range(1, n, 2), out)
        number(lw.ndrange(n), out)

    out = np.zeros(6, np.int32)
    kernel(5, out)
    assert_array_equal(out, [0, 2, 2, 6, 4, 0])
