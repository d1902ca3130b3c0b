"""`do_while`, `perf_dispatch`, the caching promises, and overflow reports."""

import itertools

import numpy as np
import pytest

import lanewise as lw
from lanewise import _perf_dispatch

from .support import Array, N


def test_do_while_nests_and_runs_at_least_once(backend):
    @lw.kernel(graph=True)
    def run(x: Array, outer: Array, inner: Array):
        while lw.graph.do_while(outer):
            inner[None] = 3
            while lw.graph_do_while(inner):
                total = 0
                for i in x:
                    x[i] += 1
                    total += 1
                inner[None] -= total // N
            outer[None] = max(outer[None] - 1, 0)

    for passes, expected in ((2, 6), (0, 3)):
        x = np.zeros(N, np.int32)
        run(x, np.array(passes, np.int32), np.array(0, np.int32))
        assert x.tolist() == [expected] * N


def test_loops_in_do_while_stay_parallel(frontend):
    @lw.kernel(gpu_graph=True)
    def run(flag: Array):
        while lw.graph.do_while(flag):
            for _ in range(4):
                break

    with pytest.raises(lw.LanewiseSyntaxError, match="break out of a parallel loop"):
        run(np.array(0, np.int32))
    with pytest.raises(lw.LanewiseTypeError, match="0-D array of integers"):
        run(np.zeros(2, np.int32))


def test_caching_promises_restrict_nothing(frontend):
    captured = lw.field(int, ())

    @lw.pure
    @lw.kernel(fastcache=True)
    def run() -> int:
        return captured[None] + 1

    assert run() == 1


def test_perf_dispatch_keeps_the_fastest_for_each_geometry(frontend, monkeypatch):
    clock, calls = [0.0], []
    monkeypatch.setattr(_perf_dispatch.time, "perf_counter", lambda: clock[0])

    @lw.perf_dispatch(get_geometry_hash=lambda n: n, repeat_after_count=3)
    def work(n): ...

    def register(name, cost, **options):
        @work.register(**options)
        def candidate(n):
            calls.append(name)
            clock[0] += cost(n)

    register("a", lambda n: n)
    register("b", lambda n: 5)
    register("c", lambda n: 0, is_compatible=lambda n: n < 0)
    for n, expected in ((1, "abab" + "aaa" + "ab" + "a"), (9, "abab" + "bbb" + "ab" + "b")):
        calls.clear()
        for _ in expected:
            work(n)
        assert "".join(calls) == expected
    with pytest.raises(lw.LanewiseSyntaxError, match=r"parameters \(n\), not \(m\)"):
        work.register(lambda m: None)


def test_perf_dispatch_takes_kernels(frontend):
    @lw.perf_dispatch(get_geometry_hash=lambda x: x.shape)
    def bump(x): ...

    with pytest.raises(lw.LanewiseRuntimeError, match="no implementation"):
        bump(np.zeros(1))

    @bump.register
    @lw.kernel
    def compiled(x: Array):
        x[0] += 1

    bump.register(lambda x: np.add(x, 1, out=x))
    x = np.zeros(1)
    for _ in range(7):
        bump(x)
    assert x[0] == 7


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64"])
def test_debug_reports_exactly_the_operations_that_wrap(frontend, capsys, dtype):
    frontend.init(debug=True)
    scalar, limits = getattr(lw, dtype), np.iinfo(dtype)

    @lw.kernel
    def run(a: scalar, b: scalar, shift: int):
        _results = a + b, a - b, a * b, a << shift

    values = {limits.min, limits.min + 1, max(limits.min, -1), 0, 1, 2, 12, limits.max}
    for a, b in itertools.product(values, values):
        run(a, b, b % 8)
        exact = {"Addition": a + b, "Subtraction": a - b, "Multiplication": a * b}
        exact["Shift left"] = a << b % 8
        lines = capsys.readouterr().out.splitlines()
        reported = [line.partition(" overflow")[0] for line in lines if "detected in File" in line]
        assert reported == [k for k, x in exact.items() if not limits.min <= x <= limits.max]
