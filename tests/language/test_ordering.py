"""Where iterations, loops and statements must appear to run in order."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import TRIP_COUNTS, Array, N, Twin, blank, integers


def prefix_sum(n: int, x: Array, out: Array):
    for i in range(n):
        x[i + 1] += x[i]
        out[i] = x[i]


def recurrence_at_a_runtime_distance(n: int, x: Array, out: Array):
    for i in range(n):
        x[i + n % 7] = x[i] + 1


def store_then_read_ahead(n: int, x: Array, out: Array):
    for i in range(n):
        x[i] = i
        out[i] = x[i + 1]


def overlapping_stores(n: int, x: Array, out: Array):
    for i in range(n):
        out[i] = x[i]
        out[i + 1] = -1


def plain_histogram(n: int, x: Array, out: Array):
    for i in range(n):
        out[x[i]] = out[x[i]] + 1


def shared_local(n: int, x: Array, out: Array):
    previous = 0
    for i in range(n):
        out[i] = previous
        if x[i] > 5:
            previous = x[i]


def running_total(n: int, x: Array, out: Array):
    total = 0
    for i in range(n):
        total += x[i]
        out[i] = total


def shared_cell_in_an_inner_loop(n: int, x: Array, out: Array):
    for i in range(n):
        for j in range(2):
            out[j] = (out[j] * 3 + x[i]) % 1000


@pytest.mark.parametrize(
    "function",
    [
        prefix_sum,
        recurrence_at_a_runtime_distance,
        store_then_read_ahead,
        overlapping_stores,
        plain_histogram,
        shared_local,
        running_total,
        shared_cell_in_an_inner_loop,
    ],
)
def test_one_thread_matches_running_in_order(cpu_backend, function):
    cpu_backend.init(cpu_max_num_threads=1)
    Twin(function).sweep()


def test_one_thread_hands_out_tickets_in_order(cpu_backend):
    @lw.kernel
    def kernel(counter: Array, out: Array):
        for i in range(out.shape[0]):
            out[i, 0] = lw.atomic_add(counter[0], 1)
            out[i, 1] = lw.atomic_add(counter[0], 1)

    cpu_backend.init(cpu_max_num_threads=1)
    out = blank((N, 2))
    kernel(np.zeros(1, np.int32), out)
    assert_array_equal(out.ravel(), range(2 * N))


def test_one_thread_sees_that_arguments_overlap(cpu_backend):
    @lw.kernel
    def increment(source: Array, target: Array):
        for i in source:
            target[i] = source[i] + 1

    cpu_backend.init(cpu_max_num_threads=1)
    increment(blank(N), blank(N))
    for shift in (1, 3, 17):
        x = np.zeros(N + shift, np.int32)
        increment(x[:-shift], x[shift:])
        assert_array_equal(x, np.arange(N + shift) // shift)


def test_serialized_loops_run_in_order(backend):
    @lw.kernel
    def kernel(x: Array, grid: Array, doubled: Array):
        lw.loop_config(serialize=True)
        for i in range(1, x.shape[0]):
            x[i] = x[i] + x[i - 1]
        lw.loop_config(parallelize=1)
        for i, j in lw.ndrange((1, 4), (1, 20)):
            grid[i, j] = grid[i - 1, j] + grid[i, j - 1]
        lw.loop_config(serialize=True)
        for i in range(x.shape[0]):
            doubled[i] = 2 * x[i]

    for n in TRIP_COUNTS[1:]:
        x, grid, doubled = integers(n), np.ones((4, 20), np.int32), blank(n)
        kernel(x, grid, doubled)
        assert_array_equal(x, integers(n).cumsum())
        assert_array_equal(doubled, 2 * x)
        assert_array_equal(grid[3], np.ones(20).cumsum().cumsum().cumsum())


def test_loops_under_runtime_control_flow_are_serial(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        if n > 1:
            for i in range(n):
                x[i + 1] = x[i + 1] + x[i]
        rounds = 0
        while rounds < 2:
            for i in range(n):
                if i > 2000:
                    break
                out[i + 1] = out[i] + rounds
            rounds += 1

    kernel.sweep()


def test_top_level_pieces_have_barriers_between_them(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            out[i] = x[i] + i
        offset = out[n // 2]
        x[n] = offset
        for i in range(n):
            x[i] = out[n - 1 - i] + offset
        offset *= 2
        for i in range(x[n] % 5):
            out[n + i] = x[i + 1] + offset

    kernel.sweep()


SPIN_LOCK = """
    import numpy as np
    import lanewise as lw

    @lw.kernel
    def count(n: int, lock: lw.types.ndarray(), total: lw.types.ndarray()):
        for i in range(n):
            while lw.atomic_or(lock[i % 2], 1) == 1:
                pass
            total[i % 2] += 1
            lw.atomic_and(lock[i % 2], 0)
        for i in range(n):
            for attempt in range(2**31 - 1):
                if lw.atomic_max(lock[0], 1) == 0:
                    break
            total[2] += 1
            lw.atomic_min(lock[0], 0)

    widths = [dict(simd_width=w, _always_vectorize=True) for w in (1, 4, 8, 16)]
    for options in [dict(_interpret=True), *widths]:
        lw.init(arch=lw.cpu, **options)
        total = np.zeros(3, np.int32)
        count(2000, np.zeros(2, np.int32), total)
        assert total.tolist() == [1000, 1000, 2000], (options, total)
"""


def test_spin_lock_does_not_deadlock_lanes(tmp_path):
    """Runs in a child process, so that a deadlock fails the test and does not stall the suite."""
    script = tmp_path / "spin_lock.py"
    script.write_text(textwrap.dedent(SPIN_LOCK))
    child = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert child.returncode == 0, child.stderr


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_arithmetic_is_identical_in_every_lane_and_tail(backend, dtype):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            v = x[i]
            total = v * v + 0.3 * v + 1 / (v + 3)
            for k in range(5):
                total += lw.sin(v * k) * lw.exp(v) / lw.sqrt(v + 2)
            out[i] = total + lw.log(v + 2) + lw.atan2(v, total) + lw.rsqrt(v + 2)

    values = np.linspace(-1, 1, 7).astype(dtype)
    first = blank(7, dtype)
    kernel(values, first)
    assert len(set(first)) == 7
    for n in TRIP_COUNTS:
        out = blank(n, dtype)
        kernel(np.resize(values, n), out)
        assert_array_equal(out, np.resize(first, n))
