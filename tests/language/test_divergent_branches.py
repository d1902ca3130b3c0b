"""Branches on which the lanes of one vector disagree."""

import numpy as np
import pytest

import lanewise as lw

from .support import TRIP_COUNTS, Array, N, Template, Twin, blank, integers


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64", "float32", "float64"])
def test_masked_store_of_each_size(backend, dtype):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            if x[i] > 7:
                out[i] = x[i] + x[i]

    kernel.sweep(dtype=dtype)


def test_elif_chain_joins_values(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            a = 1
            b = i
            if x[i] < 3:
                a = 10
            elif x[i] < 8:
                b = x[i] * 2
            elif x[i] == 11:
                a, b = b, a
            else:
                a += x[i]
                b -= 5
            out[i] = a * 10000 + b

    kernel.sweep()


def test_uniform_and_varying_conditions_nest(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array, mode: int):
        for i in range(n):
            r = 0
            if mode > 0:
                if x[i] % 2 == 0:
                    r = 1
                    if mode > 1:
                        r = 2
                        if i % 3 == 0:
                            r = 3
                elif mode == 1:
                    out[i, 1] = i
            elif x[i] > 12:
                r = mode - 4
            out[i, 0] = r

    for mode in (0, 1, 2):
        kernel.sweep(mode, columns=2)


def test_uniform_values_joined_by_a_varying_branch_vary(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            k = 2
            j = i
            if x[i] > 9:
                k = 5
                j = i + 1
            total = 0
            for t in range(k):
                total += x[t]
            out[i] = total * 1000 + x[k] * 30 + x[j]

    kernel.sweep()


def test_all_none_and_single_lanes_take_the_branch(backend):
    @Twin
    def kernel(flag: Array, out: Array, seen: Array):
        for i in range(flag.shape[0]):
            if flag[i]:
                out[i] = i
                seen[0] = 1
                seen[1] += 1
            else:
                seen[2] = 1

    single = np.eye(N, dtype=np.int32)
    for flag in (0 * single[0], 0 * single[0] + 2, *single, *(1 - single)):
        kernel.check(flag, blank(N), np.zeros(3, np.int32))


def test_comparisons_of_the_index_with_a_bound(backend):
    @Twin
    def kernel(n: int, out: Array, edge: int):
        for i in range(n):
            if i < edge:
                out[i, 0] = 1
            if i >= edge and i != n - 1:
                out[i, 1] = 2
            if i == edge or i == 0:
                out[i, 2] = 3
            if n - i <= edge:
                out[i, 3] = 4
            if 2 * i + 1 > edge:
                out[i, 4] = 5

    for edge in (-(2**31), -1, *TRIP_COUNTS, 2**31 - 1):
        kernel.check(N, blank((N, 5)), edge)


def test_continue_in_the_parallel_loop(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            if x[i] < 4:
                continue
            out[i, 0] = 1
            if x[i] > 10:
                if n % 2 == 0:
                    continue
                out[i, 1] = 2
                if i % 2 == 0:
                    continue
                out[i, 1] += 5
            elif x[i] == 5:
                continue
            out[i, 2] = x[i]

    kernel.sweep(columns=3)


def test_both_arms_continue(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            if x[i] > 5:
                if x[i] > 12:
                    out[i] = 1
                    continue
                else:
                    out[i] = 2
                    continue
            out[i] = 3

    kernel.sweep()


def test_load_sees_a_masked_store_of_the_same_iteration(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            before = x[i]
            if before % 3 == 0:
                x[i] = 100
            middle = x[i]
            if i % 2 == 0:
                x[i] = middle + 1
            out[i] = before + 20 * middle + 3000 * x[i]

    kernel.sweep()


def test_masks_cross_types_of_different_sizes(backend):
    @Twin
    def kernel(small: Array, wide: Array, real: Array, flag: Array):
        for i in range(small.shape[0]):
            big = wide[i] > 9
            if small[i] > 9:
                wide[i] = wide[i] * 3
                if real[i] > 9:
                    small[i] = small[i] + small[i]
            elif big:
                real[i] = -real[i]
            flag[i] = big != flag[i]

    kernel.check(
        integers(N, dtype="uint8"),
        integers(N, dtype="int64", seed=1),
        integers(N, dtype="float64", seed=2),
        integers(N, 0, 2, dtype="bool", seed=3),
    )


def test_conditional_expressions_and_boolean_locals(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            odd = x[i] % 2 == 1
            found = False
            if x[i] > 14:
                found = True
            out[i, 0] = x[i] if odd else (n if found else -i)
            out[i, 1] = 1 if (odd and not found) or (n > 8 and x[i + 1] < 5) else 0

    kernel.sweep(columns=2)


def test_returns_from_branches(backend):
    def classify(v, limit):
        if v < 3:
            return -1
        if limit > 16:
            if v % 2 == 0:
                return v * 2
            v += 100
        elif v > 15:
            return limit
        return v + 1000

    @Twin
    def kernel(n: int, x: Array, out: Array, f: Template):
        for i in range(n):
            out[i, 0] = f(x[i], n)
            if i % 3 != 0:
                out[i, 1] = f(n % 20, x[i])

    kernel.sweep(classify, columns=2)


def test_bare_return_skips_later_stores(backend):
    def mark(out: Template, i, v):
        if v < 5:
            return
        out[i] = 1
        if v > 12:
            if i % 2 == 0:
                return
            out[i] = 2
        out[i] += 10

    @Twin
    def kernel(n: int, x: Array, out: Array, f: Template):
        for i in range(n):
            f(out, i, x[i])
            out[i] += 100

    kernel.sweep(mark)


def test_vector_local_is_updated_under_a_mask(backend):
    @lw.kernel
    def kernel(x: Array, out: lw.types.ndarray(lw.math.ivec3, 1)):
        for i in x:
            v = lw.Vector([1, 2, 3])
            if x[i] > 12:
                v = v.zyx * x[i]
            elif x[i] > 5:
                v[x[i] % 3] = i
            out[i] = v

    x, out = integers(N), blank((N, 3))
    kernel(x, out)
    for i, v in enumerate(x):
        expected = [3 * v, 2 * v, v] if v > 12 else [1, 2, 3]
        if 5 < v <= 12:
            expected[v % 3] = i
        assert out[i].tolist() == expected
