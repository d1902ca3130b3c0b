"""Indices, slices and swizzles of vectors and matrices."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import Array, N, assert_results, blank, integers

MATRIX = np.arange(1, 10).reshape(3, 3)


@lw.func
def counting_matrix(first):
    return lw.Matrix([[first + 3 * i + j for j in range(3)] for i in range(3)])


def test_slices_and_swizzles_read(frontend):
    @lw.func
    def cases(n):
        v, m = lw.Vector([n, 2, 3, 4]), counting_matrix(n)
        slices = [v[1:], v[:3:2], m[:2, ::2], m[:, n], m[2, 1:], (m + 1)[n, n]]
        return slices + [v.w, v.zx, v.bgra, v.qqs, v.wzy.xz, (-v).g]

    m = MATRIX
    slices = [[2, 3, 4], [1, 3], m[:2, ::2], m[:, 1], m[2, 1:], 6]
    assert_results(cases, 1, [*slices, 4, [3, 1], [3, 2, 1, 4], [4, 4, 1], [4, 2], -2])


def test_slices_and_swizzles_write(frontend):
    @lw.func
    def cases(n):
        a = b = c = lw.Vector([n, 2, 3, 4])
        m = k = counting_matrix(n)
        a[2:] = lw.Vector([8, 9])
        b.xz = a.ww
        b.ga += 10
        c.xyz = c.zxy
        m[:2, ::2] = lw.Matrix([[0, -1], [-2, -3]])
        k[:, n] = a.wzy
        return [a, b, c, m, k]

    m, k = MATRIX.copy(), MATRIX.copy()
    m[:2, ::2], k[:, 1] = [[0, -1], [-2, -3]], [9, 8, 2]
    assert_results(cases, 1, [[1, 2, 8, 9], [9, 12, 9, 14], [3, 1, 2, 4], m, k])


def test_one_index_selects_a_row(frontend):
    @lw.func
    def cases(n):
        m = counting_matrix(n)
        before = [m[0], m[n], m[2][n]]
        m[n] = m[0] * 2
        m[2][0] = 0
        return before + [m]

    assert_results(cases, 1, [MATRIX[0], MATRIX[1], 8, [[1, 2, 3], [2, 4, 6], [0, 8, 9]]])


def test_runtime_indices_into_locals(backend):
    @lw.kernel
    def kernel(x: Array, out: lw.types.ndarray(lw.types.matrix(3, 3, int), 1), uniform: int):
        for i in x:
            m = counting_matrix(i)
            r, c = x[i] % 3, x[i] // 7
            m[r, c] = m[c, r] * 2
            if x[i] % 2 == 0:
                m[uniform, r] += 100
            m[:, c] = -m[:, r]
            out[i] = m

    x, out = integers(N), blank((N, 3, 3))
    kernel(x, out, 2)
    for i, v in enumerate(x):
        m, r, c = MATRIX + i - 1, v % 3, v // 7
        m[r, c] = m[c, r] * 2
        m[2, r] += 100 * (v % 2 == 0)
        m[:, c] = -m[:, r]
        assert_array_equal(out[i], m)


@pytest.mark.parametrize("layout", ["AOS", "SOA"])
def test_components_of_array_elements(backend, layout):
    v = lw.Vector.field(4, lw.i32, shape=N, layout=getattr(lw.Layout, layout))
    m = lw.Matrix.field(2, 3, lw.i32, shape=N, layout=getattr(lw.Layout, layout))

    @lw.kernel
    def kernel(x: Array):
        for i in x:
            k = x[i] % 3
            before = v[i]
            v[i][k] = m[i][i % 2, k]
            v[i].wx = v[i].xy
            m[i][1, k] += v[i][k + 1] + before[k]
            m[i][0, 1:] = v[i][:2]

    x, vs, ms = integers(N), integers((N, 4), seed=1), integers((N, 2, 3), seed=2)
    v.from_numpy(vs)
    m.from_numpy(ms)
    kernel(x)
    for i, k in enumerate(x % 3):
        before = vs[i].copy()
        vs[i, k] = ms[i, i % 2, k]
        vs[i, [3, 0]] = vs[i, [0, 1]]
        ms[i, 1, k] += vs[i, k + 1] + before[k]
        ms[i, 0, 1:] = vs[i, :2]
    assert_array_equal(v.to_numpy(), vs)
    assert_array_equal(m.to_numpy(), ms)


def test_long_local_array_is_private_and_starts_afresh(backend):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            table = lw.Vector.zero(lw.i32, 200)
            for k in range(x[i]):
                table[(i + 37 * k) % 200] += k + 1
            total = 0
            for k in range(200):
                total += table[k] * k
            out[i] = total + table[7]

    x, out = integers(300), blank(300)
    kernel(x, out)
    for i, count in enumerate(x):
        k = np.arange(count)
        table = np.bincount((i + 37 * k) % 200, k + 1, 200)
        assert out[i] == table @ np.arange(200) + table[7]


def test_insertion_sort_in_a_local_array(backend):
    @lw.kernel
    def kernel(x: Array):
        for i in range(x.shape[0]):
            row = lw.Vector.zero(lw.f64, 20)
            for k in range(20):
                at = k
                while at > 0 and row[at - 1] > x[i, k]:
                    row[at] = row[at - 1]
                    at -= 1
                row[at] = x[i, k]
            for k in range(20):
                x[i, k] = row[k]

    x = integers((N, 20), dtype="float64")
    kernel(x)
    assert_array_equal(x, np.sort(integers((N, 20))))
