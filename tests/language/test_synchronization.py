"""`atomic_exchange`, `atomic_cas` and `volatile_load`, whose order matters."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import Array, N, integers


@pytest.mark.parametrize("dtype", ["int8", "float64"])
def test_exchange_loses_no_value(backend, dtype):
    @lw.kernel
    def kernel(x: Array, cell: Array):
        for i in x:
            x[i] = lw.atomic_exchange(cell[i % 2], x[i])

    x, cell = integers(2053, dtype=dtype), np.array([-1, -2], dtype)
    expected = np.sort([*x, *cell])
    kernel(x, cell)
    assert_array_equal(np.sort([*x, *cell]), expected)


def test_an_unused_exchange_is_no_reduction(backend):
    @lw.kernel
    def kernel(cell: Array):
        for i in range(100, 100 + N):
            lw.atomic_exchange(cell[0], i)
            lw.atomic_cas(cell[1], 0, i)

    cell = np.zeros(2, np.int32)
    kernel(cell)
    assert ((cell >= 100) & (cell < 100 + N)).all()


def test_cas_has_one_winner_for_each_place(backend):
    @lw.kernel
    def kernel(slot: Array, owner: Array, seen: Array):
        for i in slot:
            if i % 7 != 0:
                seen[i] = lw.atomic_cas(owner[slot[i]], -1, i)

    slot, owner, seen = integers(2053), np.full(20, -1, np.int64), np.full(2053, -5, np.int64)
    kernel(slot, owner, seen)
    assert_array_equal(np.flatnonzero(seen == -1), np.sort(owner))
    assert_array_equal(seen[seen >= 0], owner[slot[seen >= 0]])
    assert (seen[::7] == -5).all()


def test_a_lock_and_a_retry_loop(backend):
    @lw.kernel
    def kernel(n: int, lock: Array, x: Array):
        for _ in range(n):
            while lw.atomic_cas(lock[0], 0, 1) != 0:
                pass
            lw.atomic_exchange(x[0], lw.volatile_load(x[0]) * 3 + 1)
            lw.atomic_exchange(lock[0], 0)
            while True:
                old = lw.volatile_load(x[1])
                if lw.atomic_cas(x[1], old, old * 3 + 1) == old:
                    break

    n, x = 500 if backend.interpreted else 50_000, np.zeros(2, np.int32)
    kernel(n, np.zeros(1, np.int32), x)
    assert x.view(np.uint32).tolist() == [(pow(3, n, 2**33) - 1) // 2] * 2


def test_locals_vectors_and_shared_variables(backend):
    @lw.kernel
    def kernel(v: lw.types.ndarray(element_dim=1), out: Array) -> int:
        first, winners = -1, 0
        for i in v:
            own = i
            out[i, 0] = lw.atomic_cas(own, 3, 40) + lw.atomic_exchange(own, 7) * 100 + own * 10000
            out[i, 1] = lw.atomic_exchange(v[i], lw.Vector([i, -i])).sum()
            winners += int(lw.atomic_cas(first, -1, i) == -1)
        return winners

    v, out, i = integers((N, 2)), np.zeros((N, 2), np.int32), np.arange(N)
    sums = v.sum(axis=1)
    assert kernel(v, out) == 1
    assert_array_equal(out.T, [i + np.where(i == 3, 40, i) * 100 + 70000, sums])
    assert_array_equal(v.T, [i, -i])


def test_one_thread_keeps_the_order(cpu_compiled):
    cpu_compiled.init(cpu_max_num_threads=1)

    @lw.kernel
    def kernel(cell: Array, out: Array):
        for i in out:
            out[i] = lw.atomic_exchange(cell[0], i)
            lw.atomic_exchange(cell[0], 2 * i)

    out = np.zeros(N, np.int32)
    kernel(np.array([-2], np.int32), out)
    assert_array_equal(out, 2 * np.arange(N) - 2)


def test_volatile_load_sees_python_write_and_takes_read_only_memory(cpu_compiled):
    @lw.kernel
    def wait(flag: Array) -> int:
        while lw.volatile_load(flag[0]) == 0:
            pass
        return lw.volatile_load(flag[0])

    flag = np.ones(1, np.int32)
    view = flag[:]
    view.flags.writeable = False
    assert wait(view) == 1
    flag[0] = 0
    threading.Timer(0.02, flag.fill, [9]).start()
    assert wait(view) == 9


def test_out_of_bounds_is_skipped(backend):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in out:
            out[i] = lw.atomic_exchange(x[i], 5)

    memory, out = np.ones(N, np.int32), np.full(N, 9, np.int32)
    with pytest.warns(lw.OutOfBoundsWarning):
        kernel(memory[:10], out)
    assert_array_equal([memory, out], [[5] * 10 + [1] * (N - 10), [1] * 10 + [0] * (N - 10)])


@pytest.mark.parametrize(
    ("call", "message"),
    [("atomic_cas(x[0], 0, 1)", "integer"), ("volatile_load(x[0] + 1)", "an array's element")],
)
def test_bad_targets(frontend, load, call, message):
    program = load(f"@lw.kernel\ndef kernel(x: lw.types.ndarray()):\n    lw.{call}")
    with pytest.raises(lw.LanewiseTypeError, match=message):
        program.kernel(np.zeros(1, np.float32))
