"""What the compiler does differently for much code: shared tasks, and calls that it keeps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw


def final_ir(capfd):
    return capfd.readouterr().err.rpartition("// ---- ")[2]


@pytest.fixture
def dumped(monkeypatch):
    monkeypatch.setenv("LANEWISE_DUMP", "limit_recursion")


def test_a_loop_that_is_used_for_several_arrays_is_compiled_once(compiled, dumped, capfd):
    @lw.func
    def double(x: lw.template()):
        for i in x:
            x[i] *= 2

    @lw.kernel
    def run(a: lw.types.ndarray(), b: lw.types.ndarray(), c: lw.types.ndarray()):
        double(a)
        double(b)
        double(c)
        double(a)

    a, b, c = np.arange(5, dtype=np.int32), np.arange(37, dtype=np.int32), np.arange(3.0)
    run(a, b, c)
    assert final_ir(capfd).count("task @") == 2
    for result, factor in ((a, 4), (b, 2), (c, 2)):
        assert_array_equal(result, np.arange(len(result)) * factor)


@lw.func
def wander(v, steps):
    """Has a loop and a return that lanes take at different times, and a local array."""
    table = lw.Vector([0.5, 0.25, 0.125])
    for _ in range(steps):
        v = lw.sin(v) + lw.cos(v) * table[steps]
        if v[0] > 0.9:
            return v, True
    return lw.tanh(v), False


def wander_in_numpy(v, steps):
    for _ in range(steps):
        v = np.sin(v) + np.cos(v) * [0.5, 0.25, 0.125][steps]
        if v[0] > 0.9:
            return v, True
    return np.tanh(v), False


def test_a_kept_call_runs_only_the_active_lanes(compiled, dumped, capfd):
    compiled.init(unrolling_limit=0)

    @lw.kernel
    def run(x: lw.types.ndarray(lw.math.vec3), flags: lw.types.ndarray(), more: bool):
        for i in x:
            # In the other lanes, the callee would index outside its table, which warns.
            if i % 5 < 3:
                x[i], flags[i] = wander(x[i], i % 5)
        if more:
            for _ in lw.static(range(110)):
                x[0] = wander(x[0], 1)[0]

    x = np.random.default_rng(0).uniform(-2, 2, (43, 3)).astype(np.float32)
    expected = [wander_in_numpy(v, i % 5) if i % 5 < 3 else (v, 2) for i, v in enumerate(x.copy())]
    flags = np.full(43, 2, np.int32)
    run(x, flags, False)
    assert (f"call.lanes={compiled.width}" in final_ir(capfd)) == (compiled.width > 1)
    assert_allclose(x, [v for v, _ in expected], atol=1e-5)
    assert_array_equal(flags, [flag for _, flag in expected])


def test_code_that_would_double_with_each_func_stays_small():
    lw.init(arch=lw.cpu)

    @lw.func
    def tower(x, height: lw.template()):
        if lw.static(height == 0):
            return x * 3 + 1
        # With all of this inlined, there would be 2^40 copies of the line above.
        if x % 2 == 0:
            x = tower(x + 1, height - 1)
        else:
            x = tower(x // 2, height - 1)
        return x

    @lw.kernel
    def run(x: lw.types.ndarray()):
        for i in x:
            x[i] = tower(x[i], 40)

    def in_python(x):
        for _ in range(40):
            x = x + 1 if x % 2 == 0 else x // 2
        return x * 3 + 1

    x = np.arange(0, 2**30, 2**28 - 1, dtype=np.int32)
    expected = [in_python(int(value)) for value in x]
    run(x)
    assert x.tolist() == expected


def test_the_number_of_compile_threads_changes_nothing(tmp_path):
    @lw.kernel
    def run(x: lw.types.ndarray()):
        for k in lw.static(range(6)):
            for i in x:
                x[i] = lw.sin(x[i]) + lw.exp(-x[i] * k)

    stored = []
    for threads in (1, 5):
        folder = tmp_path / str(threads)
        lw.init(num_compile_threads=threads, offline_cache=True, offline_cache_file_path=folder)
        run(np.ones(9, np.float32))
        stored.append([(entry.name, entry.read_bytes()) for entry in folder.glob("*.lwkernel")])
    lw.reset()
    assert stored[0] == stored[1] != []
