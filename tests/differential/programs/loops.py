"""Parallel, serial and static loops, and atomics."""

import numpy as np
import quadrants as qd

from . import Array, N, filled, integers, mapped, reals


def top_level_loops_run_in_order():
    x, y = qd.field(int, N), qd.field(int, N)

    @qd.kernel
    def run():
        for i in x:
            x[i] = i * i
        x[0] = 50
        for i in y:
            y[i] = x[N - 1 - i] - x[i]

    run()
    return y


def reductions_into_locals():
    @qd.kernel
    def run(a: Array) -> tuple[float, float, float, qd.math.vec2]:
        total, low, high = 0.0, 9.0, -9.0
        moments = qd.Vector([0.0, 0.0])
        for i in a:
            total += a[i]
            qd.atomic_min(low, a[i])
            qd.atomic_max(high, a[i])
            moments -= qd.Vector([1.0, a[i] ** 2])
        return total, low, high, moments

    return run(reals(300, low=-1))


def one_loop_bounds_the_next():
    @qd.kernel
    def run(a: Array, out: Array):
        count = 0
        for i in a:
            if a[i] > 0:
                count += 1
        for i in range(2, count):
            out[i] = count

    out = np.zeros(N, np.int32)
    run(reals(N, low=-1), out)
    return out


def ranges_may_be_negative_or_empty():
    @qd.kernel
    def total(begin: int, end: int) -> int:
        result = 0
        for i in range(begin, end):
            result += i * i * i
        return result

    return total(-5, 3), total(4, 4), total(7, 2)


def bounds_are_evaluated_once():
    @qd.func
    def count(n):
        trips = 0
        for _ in range(n):
            n += 1
            trips += 1
        return trips * 100 + n

    return mapped(count, integers(N, low=-2, high=9), dtype=np.int32)


def ndrange_takes_pairs():
    @qd.kernel
    def run(out: Array, rows: int):
        for i, j, k in qd.ndrange((1, rows), 2, (-1, 2)):
            out[i, j, k + 1] = 100 * i + 10 * j + k
        for i, j in qd.ndrange((rows, 1), (2, 0)):
            out[i, j, 0] = -1

    out = np.zeros((3, 2, 3), np.int32)
    run(out, 3)
    return out


def ndrange_axes_set_the_order():
    @qd.kernel
    def run(out: Array):
        visited = 0
        qd.loop_config(serialize=True)
        for i, j in qd.ndrange(2, 3, axes=(1, 0)):
            out[i, j] = visited
            visited += 1

    out = np.zeros((2, 3), np.int32)
    run(out)
    return out, list(qd.ndrange(2, (1, 3)))


def grouped_indices_splice():
    x, y = filled(qd.field(int, (3, 4)), integers(3, 4)), qd.field(int, (2, 2, 3))

    @qd.kernel
    def run():
        for I in qd.grouped(qd.ndrange(2, 3)):
            y[1, I] = x[I + 1] - x[I]

    run()
    return y


def grouped_over_no_axes():
    x = qd.field(int, ())

    @qd.kernel
    def run():
        for I in qd.grouped(x):
            x[I] += 5

    run()
    return x


def static_loops_unroll_anything():
    @qd.kernel
    def run(x: int) -> int:
        total = 0
        for k, pair in qd.static(enumerate(zip((1, 2), (30, 40)))):
            total += k * x + pair[0] * pair[1]
        for i, j in qd.static(qd.ndrange(2, (1, 3))):
            total += i * j
        for I in qd.static(qd.grouped(qd.ndrange(2, 2))):
            total += I.dot(qd.Vector([x, 1]))
        return total

    return run(1000)


def static_break_and_continue():
    @qd.kernel
    def run(x: int) -> int:
        total = 0
        for k in qd.static(range(9)):
            if qd.static(k == 1):
                continue
            if qd.static(k == 4):
                break
            total = total * 10 + k + x
        return total

    return run(1)


def iterable_chosen_statically():
    @qd.kernel
    def run(unroll: qd.template(), n: int) -> int:
        total = 0
        for k in qd.static(range(3)) if qd.static(unroll) else range(n):
            total += k + 1
        return total

    return run(True, 5), run(False, 5)


def continue_in_a_parallel_loop():
    @qd.kernel
    def run(a: Array):
        for i in a:
            if a[i] < 0:
                continue
            a[i] *= 10

    a = integers(N)
    run(a)
    return a


def while_loops_diverge():
    @qd.func
    def collatz(n):
        steps = 0
        while n != 1:
            steps += 1
            if n % 2 == 0:
                n //= 2
                continue
            n = 3 * n + 1
            if steps > 40:
                break
        return steps

    return mapped(collatz, integers(N, low=1, high=60), dtype=np.int32)


def break_leaves_only_the_inner_loop():
    @qd.func
    def count(n):
        total = 0
        for i in range(n):
            for j, k in qd.ndrange(3, 3):
                if j * k > i:
                    break
                total += 1
        return total

    return mapped(count, integers(N, low=0, high=7), dtype=np.int32)


def serialized_loops_carry_values_and_break():
    @qd.kernel
    def run(a: Array):
        qd.loop_config(serialize=True)
        for i in range(1, N):
            a[i] += a[i - 1]
            if i == 8:
                break

    a = integers(N)
    run(a)
    return a


def loops_under_a_runtime_if_are_serial():
    @qd.kernel
    def run(a: Array, wanted: int):
        if wanted:
            for i in range(1, N):
                a[i] = a[i - 1] * 2 + 1

    a = np.zeros(N, np.int32)
    run(a, 1)
    return a


def loop_hints_change_nothing():
    @qd.kernel
    def run(a: Array):
        qd.loop_config(block_dim=32, parallelize=2, name="squares")
        for i in range(N):
            a[i] = i * i

    a = np.zeros(N, np.int32)
    run(a)
    return a


def histogram():
    bins = qd.Vector.field(2, int, 5)

    @qd.kernel
    def run(a: Array):
        for i in a:
            bins[a[i] % 5] += qd.Vector([1, a[i]])

    run(integers(500))
    return bins


def atomics_hand_out_slots():
    @qd.kernel
    def keep_positive(a: Array, out: Array) -> int:
        count = 0
        for i in a:
            if a[i] > 0:
                out[qd.atomic_add(count, 1)] = a[i]
        return count

    out = np.zeros(40, np.int32)
    count = keep_positive(integers(40), out)
    return np.sort(out[:count])


def atomics_return_the_old_value():
    x = qd.field(int, ())

    @qd.kernel
    def run(old: Array):
        x[None] = 12
        old[0] = qd.atomic_sub(x[None], 2)
        old[1] = qd.atomic_add(x[None], 20)
        old[2] = qd.atomic_min(x[None], 27)
        old[3] = qd.atomic_max(x[None], 29)
        old[4] = qd.atomic_and(x[None], 22)
        old[5] = qd.atomic_or(x[None], 3)
        old[6] = qd.atomic_xor(x[None], 9)

    old = np.zeros(7, np.int32)
    run(old)
    return old, x


def bitwise_updates_are_atomic():
    bits = filled(qd.field(int, 3), np.array([0, -1, 0], np.int32))

    @qd.kernel
    def run(a: Array):
        for i in a:
            bits[0] |= 1 << a[i]
            bits[1] &= ~(1 << a[i])
            bits[2] ^= a[i]

    run(integers(N, low=0, high=30))
    return bits


def exchange_and_compare_and_swap():
    x = qd.field(int, 2)

    @qd.kernel
    def run() -> tuple[int, int]:
        winners, handed_on = 0, 0
        for i in range(1, 50):
            if qd.atomic_cas(x[0], 0, 7) == 0:
                winners += 1
            handed_on += qd.atomic_exchange(x[1], i)
        return winners, handed_on + x[1]

    return run(), x[0]
