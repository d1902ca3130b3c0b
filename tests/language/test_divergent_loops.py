"""Inner loops that the lanes of one vector leave at different times."""

import numpy as np

from .support import Array, N, Template, Twin, blank, integers


def test_while_keeps_the_values_each_lane_left_with(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            v = x[i] + 1
            steps = 0
            peak = v
            while v != 1:
                v = v // 2 if v % 2 == 0 else 3 * v + 1
                peak = max(peak, v)
                steps += 1
            out[i] = steps * 1000 + peak * v

    kernel.sweep()


def test_for_with_varying_bounds(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            a, b, c, last = 0, 0, 0, -1
            for j in range(x[i] - 10):
                a += j
                last = j
            for j in range(x[i], 8):
                b += x[j]
            for j in range(x[i], x[i + 1]):
                c += j * j
            out[i, 0], out[i, 1], out[i, 2], out[i, 3] = a, b, c, last

    kernel.sweep(columns=4)


def test_for_with_bounds_that_follow_the_index(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            window, below = 0, 0
            for j in range(i, i + 3):
                window = window * 20 + x[j]
            for j in range(max(i - 5, 0), i):
                below += x[j]
            out[i] = window * 100 + below

    kernel.sweep()


def test_for_with_a_varying_step(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            step = x[i] % 4 + 1
            if i % 2 == 1:
                step = -step
            digits = 0
            for j in range(x[i] // 2, x[i + 1] // 2, step):
                digits = digits * 3 + j
            for j in reversed(range(x[i] % 4)):
                digits = digits * 3 + j
            out[i] = digits

    kernel.sweep()


def test_uniform_counter_varies_after_a_divergent_break(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            count, last, at = 0, -1, i
            for j in range(6):
                last = j * 7
                if x[i + j] > 13:
                    break
                count += 1
                at += 1
            out[i, 0] = count * 100 + last
            out[i, 1] = x[count] * 100 + x[at]
            if count == 2:
                out[i, 2] = 1

    kernel.sweep(columns=3)


def test_break_and_continue_in_one_loop(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            total = 0
            for j in range(6):
                v = x[i + j]
                if v % 3 == 0:
                    total += 1
                    continue
                total *= 2
                if v > 15:
                    total += 500
                    break
                out[i, j] = total
                if v < 5:
                    continue
                total += v
            out[i, 6] = total

    kernel.sweep(columns=7)


def test_continue_in_a_while_retests_the_condition(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            k, total = 0, 0
            while k < x[i] // 2:
                k += 1
                if (k + i) % 3 == 0:
                    continue
                total += k
            out[i] = total * 100 + k

    kernel.sweep()


def test_uniform_exits_under_varying_conditions(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            total = 0
            for j in range(7):
                if x[i] > 9:
                    if j == n % 5:
                        break
                    if j == 1:
                        continue
                if j == 5:
                    break
                total += 1 << j
            out[i] = total

    kernel.sweep()


def test_varying_exits_under_uniform_conditions(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            total = 0
            for j in range(7):
                if j % 2 == n % 2:
                    if x[i + j] > 14:
                        break
                    total += 1000
                elif j > 2:
                    if x[i + j] < 8:
                        continue
                    total += 10000
                total += 1 << j
            out[i] = total

    kernel.sweep()


def test_while_true_with_several_exits(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            k, reason = 0, 0
            while True:
                if x[i + k] < 2:
                    reason = 1
                    break
                elif x[i + k] > 16:
                    reason = 2
                    break
                k += 1
                if k == 6:
                    break
            out[i] = reason * 100 + k

    kernel.sweep()


def test_exits_belong_to_the_innermost_loop(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            total = 0
            for j in range(x[i] % 4):
                if x[i + j] == 7:
                    continue
                k = 0
                while k < 3:
                    k += 1
                    if x[i + k] + j > 17:
                        break
                    for t in range(k):
                        if (t + i) % 2 == 0:
                            continue
                        total += t + 1
                total = total * 5 + k
                if total > 60:
                    break
            if total % 4 == 1:
                continue
            out[i] = total

    kernel.sweep()


def test_uniform_loop_inside_a_varying_branch(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            total, k = i, 0
            if x[i] > 8:
                for j in range(n % 5):
                    total += x[j]
            else:
                while k < 3:
                    k += 1
            out[i] = total * 10 + k

    kernel.sweep()


def test_carried_values_rotate(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            a, b, c = 0, 1, 2
            for _ in range(x[i] // 2):
                a, b, c = b, c, a + b
            out[i] = a * 10000 + b * 100 + c

    kernel.sweep()


def test_value_turns_varying_after_several_rounds(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            a, b, c, stride = 0, 0, 0, i
            for _ in range(4):
                a = b
                b = c
                c = x[i] + x[a]
                stride += i
            out[i] = a + 100 * stride

    kernel.sweep()


def test_counter_that_only_the_loop_reads(backend):
    """The counter is dead after the inner loop, but the outer loop starts it again."""

    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            k, rounds = 0, 0
            for j in range(3):
                while k < x[i + j] // 2:
                    k += 1
                    rounds += j + 1
            out[i] = rounds

    kernel.sweep()


def test_loop_ends_although_idle_lanes_would_never_finish(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            v = x[i] - 5
            steps = 0
            if v > 0:
                while v != 1:
                    v = v // 2
                    steps += 1
            if v > 100:
                while n >= 0:
                    steps += 1
            out[i] = steps

    kernel.sweep()


def test_one_lane_runs_far_longer_than_the_rest(backend):
    @Twin
    def kernel(trips: Array, out: Array):
        for i in range(trips.shape[0]):
            while out[i] < trips[i]:
                out[i] += 1

    for slow in (0, 3, 15, 16, 40, 63, 64, N - 1):
        trips = np.zeros(N, np.int32)
        trips[slow] = 300
        kernel.check(trips, np.zeros(N, np.int32))


def test_escape_time_of_mixed_widths(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            z = x[i]
            count = 0
            while z < 5000 and count < 6:
                z = z * 2 + x[i] * x[i]
                count += 1
            out[i] = z * 8 + count

    for dtype in ("float32", "float64", "int64"):
        kernel.sweep(dtype=dtype)


def test_returns_from_nested_loops(backend):
    def search(x: Template, i):
        for j in range(3):
            k = 0
            while k < x[i + j] % 4:
                if x[i + j + k] > 15:
                    return j, k
                k += 1
                if x[i + k] < 3:
                    break
            if x[i + j] == 5:
                return -j, 50
        return -9, -9

    @Twin
    def kernel(n: int, x: Array, out: Array, f: Template):
        for i in range(n):
            if x[i] != 0:
                out[i, 0], out[i, 1] = f(x, i)

    kernel.sweep(search, columns=2)


def test_return_leaves_only_the_func(backend):
    def first_factor(v):
        d = 2
        while True:
            if d * d > v:
                return v
            if v % d == 0:
                return d
            d += 1

    @Twin
    def kernel(n: int, x: Array, out: Array, f: Template):
        for i in range(n):
            v, digits = x[i] + 1, 0
            while f(v) > 1:
                digits = digits * 20 + f(v)
                v //= f(v)
            out[i] = digits

    kernel.sweep(first_factor)


def test_sparse_rows_of_any_length(backend):
    @Twin
    def kernel(start: Array, column: Array, value: Array, x: Array, out: Array):
        for row in range(out.shape[0]):
            total = 0.0
            for k in range(start[row], start[row + 1]):
                total += value[k] * x[column[k]]
            out[row] = total

    lengths = np.concatenate([[0], integers(N - 8, 0, 6), [0, 15, 16, 17, 33, 70, 0, 0]])
    start = np.cumsum(lengths).astype(np.int32)
    value, x = integers(start[-1], dtype="float32"), integers(N, dtype="float32")
    kernel.check(start, integers(start[-1], 0, N), value, x, blank(N, "float32"))
