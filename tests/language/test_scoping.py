"""Assignments, unpacking and the scope of names."""

import numpy as np
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import Array, N, Twin, blank, integers

limit = 7


def test_names_are_reused_with_other_types(frontend):
    @lw.kernel
    def kernel(n: int, out: Array):
        if n > 0:
            t = 3
            out[0] = t
        if lw.static(True):
            t = 0.5
            out[1] = t
        for k in lw.static(range(1, 3)):
            t = lw.Vector.one(float, k)
            out[1 + k] = t.sum()
        for k in range(1):
            t = lw.Matrix([[1, 2], [3, 4]])
            out[4 + k] = t.trace()
        k = 0.25
        out[5] = k

    out = blank(6, "float32")
    kernel(1, out)
    assert out.tolist() == [3, 0.5, 1, 2, 5, 0.25]


def test_assigning_a_global_name_makes_a_local(frontend):
    @lw.func
    def read_global():
        return limit

    @lw.kernel
    def kernel(n: int) -> tuple[int, int]:
        limit = n
        limit += 1
        return limit, read_global()

    assert kernel(1) == (2, 7)
    assert limit == 7


def test_assignment_forms(backend):
    @Twin
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            a = b = x[i]
            a += 1
            a, b = b, a
            c, d = [a * 2, b * 3]
            out[i, 0] = out[i, 1] = a * 100 + b
            out[i, 2], out[i, 3] = c, d
            out[i, 2], out[i, 3] = out[i, 3], out[i, 2]
            if (e := c + d) > 40:
                out[i, 4] = e

    kernel.sweep(counts=[N], columns=5)


def test_assignment_copies(backend):
    cells = lw.Vector.field(2, lw.i32, shape=2)

    @lw.kernel
    def kernel(n: int) -> tuple[int, int, int, int]:
        cells[0] = [n, n + 1]
        cells[1] = (8, 9)
        v = cells[0]
        w = v
        scalar = cells[0].x
        v[0] = 50
        cells[0] = lw.Vector([cells[0].y, cells[0].x])
        cells[0], cells[1] = cells[1], cells[0]
        first, second = w
        return v.x, first, second, scalar

    assert kernel(3) == (50, 3, 4, 3)
    assert cells.to_numpy().tolist() == [[8, 9], [4, 3]]


def test_loop_locals_start_afresh_and_outer_ones_are_shared(backend):
    @lw.kernel
    def kernel(x: Array, out: Array) -> int:
        table = lw.Vector([x[0], x[1], x[2]])
        counts = lw.Vector([0, 0, 0])
        hit = -1
        for i in x:
            private = 0
            private += table[x[i] % 3]
            out[i] = private
            counts[x[i] % 3] += 1
            if i == 41:
                hit = x[i]
        return hit * 1000 + counts[1]

    x, out = integers(N), blank(N)
    assert kernel(x, out) == x[41] * 1000 + np.sum(x % 3 == 1)
    assert_array_equal(out, x[x % 3])


def test_docstring_pass_and_bare_expressions(frontend):
    @lw.kernel
    def kernel(n: int) -> int:
        """Does little."""
        for _ in range(n):
            pass
        if n > 0:
            pass
        else:
            n + 1
        return n

    assert kernel(3) == 3
