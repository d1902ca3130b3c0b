"""Construction, operators and methods of vectors and matrices."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw

from .support import Array, N, assert_results, blank, integers, reals


def elements(*shape, dtype=lw.f32):
    """Return the annotation of a one-dimensional array of vectors or matrices."""
    make = lw.types.vector if len(shape) == 1 else lw.types.matrix
    return lw.types.ndarray(make(*shape, dtype), 1)


def test_constructors(frontend):
    @lw.func
    def cases(n):
        u, v = lw.Vector([n, 2, 3]), lw.Vector([4, 5, 6])
        return [
            lw.Vector([n, 0.5]),
            lw.Vector([n, 3], dt=lw.f32) / 2,
            lw.Matrix([n, 2]),
            lw.Matrix([[n], [2]]),
            lw.Vector([[n, 2]]),
            lw.Vector.zero(lw.i32, 3),
            lw.Matrix.one(lw.f32, 2, 3),
            lw.Matrix.identity(lw.i32, 2),
            lw.Vector.unit(3, 1),
            lw.Matrix.diag(2, n + 0.5),
            lw.Matrix.rows([u, v]),
            lw.Matrix.cols([u, v]),
        ]

    rows = np.array([[1, 2, 3], [4, 5, 6]])
    literals = [[1, 0.5], [0.5, 1.5], [1, 2], [[1], [2]], [[1, 2]]]
    filled = [np.zeros(3), np.ones((2, 3)), np.eye(2), [0, 1, 0], 1.5 * np.eye(2)]
    assert_results(cases, 1, [*literals, *filled, rows, rows.T])


def test_calling_a_type_casts_and_gathers_pieces(frontend):
    vec4, mat = lw.types.vector(4, lw.f32), lw.types.matrix(2, 2, lw.i32)

    @lw.func
    def cases(n):
        pair = lw.Vector([n, 2])
        vectors = [
            vec4(n),
            vec4(n, 2, 3, 4),
            vec4([n, 2, 3, 4]),
            vec4(0, pair, 7),
            vec4(pair, pair),
        ]
        return vectors + [mat(n + 0.5), mat(n, 2, 3, 4.5), mat([[n, 2], [3, 4]]), mat(pair, -pair)]

    vectors = [[1, 1, 1, 1], [1, 2, 3, 4], [1, 2, 3, 4], [0, 1, 2, 7], [1, 2, 1, 2]]
    square = [[1, 2], [3, 4]]
    assert_results(cases, 1, [*vectors, np.ones((2, 2)), square, square, [[1, 2], [-1, -2]]])


def test_operators_are_elementwise(frontend):
    @lw.func
    def cases(n):
        a, b = lw.Vector([n, -7, 0]), lw.Vector([2, 3, 4])
        arithmetic = [a + b, 1 - a, a * b, a / b, a // b, a % 3, a**b, 2**b, -a, abs(a)]
        bitwise = [a & b, a | 1, a ^ b, ~a, b << 1, a >> b, a < b, a == 0, not a, bool(a and b)]
        functions = [lw.select(a > 0, a, b), lw.select(n, a, 9), min(a, 1), max(a, b), lw.sqrt(b)]
        return arithmetic + bitwise + functions

    a, b = np.array([5, -7, 0]), np.array([2, 3, 4])
    arithmetic = [a + b, 1 - a, a * b, a / b, a // b, a % 3, a**b, 2**b, -a, abs(a)]
    bitwise = [a & b, a | 1, a ^ b, ~a, b << 1, a >> b, a < b, a == 0, a == 0, [1, 1, 0]]
    functions = [[5, 3, 4], a, np.minimum(a, 1), np.maximum(a, b), np.sqrt(b)]
    assert_results(cases, 5, arithmetic + bitwise + functions)


def test_reductions_and_shapes(frontend):
    @lw.func
    def cases(n):
        m, v = lw.Matrix([[n, -2, 0], [4, 5, 6]]), lw.Vector([3.0, 4.0])
        filled = m
        filled.fill(n + 6)
        shapes = [m.n, m.m, v.n, len(v), m.get_shape()[1], len(v.get_shape())]
        reductions = [m.sum(), m.min(), m.max(), m.any(), m.all(), any(v > 3), all(v > 3)]
        norms = [v.norm_sqr(), v.norm(), v.norm(11), v.norm_inv(), v.norm_inv(11), m.norm_sqr()]
        others = [v.normalized(), v.normalized(5), (v / 2).cast(int), m.frobenius_inner(m), filled]
        return shapes + reductions + norms + others

    scalars = [2, 3, 2, 2, 3, 1, 14, -2, 6, 1, 0, 1, 0, 25, 5, 6, 1 / 5, 1 / 6, 82]
    assert_results(cases, 1, [*scalars, [0.6, 0.8], [0.3, 0.4], [1, 2], 82, np.full((2, 3), 7)])


def test_products(backend):
    @lw.kernel
    def kernel(
        a: elements(2, 3), u: elements(3), v: elements(3), square: elements(2, 2), out: Array
    ):
        for i in a:
            m, p, q = a[i], u[i], v[i]
            square[i] = m @ p.outer_product(q) @ m.transpose()
            out[i, 0], out[i, 1] = m @ p
            out[i, 2], out[i, 3], out[i, 4] = p.xy @ m
            out[i, 5], out[i, 6] = p.dot(q), p.xy.cross(q.xy)
            u[i] = p.cross(q)

    a, (u, v) = integers((N, 2, 3), dtype="float32"), integers((2, N, 3), -9, 9, dtype="float32")
    crossed, square, out = u.copy(), blank((N, 2, 2), "float32"), blank((N, 7), "float32")
    kernel(a, crossed, v, square, out)
    assert_array_equal(square, np.einsum("nij,nj,nk,nlk->nil", a, u, v, a))
    assert_array_equal(crossed, np.cross(u, v))
    products = np.einsum("nij,nj->ni", a, u), np.einsum("ni,nij->nj", u[:, :2], a)
    assert_array_equal(out, np.column_stack([*products, (u * v).sum(1), crossed[:, 2]]))


def check_inverse(size, count):
    @lw.kernel
    def kernel(a: elements(size, size), out: Array):
        for i in a:
            out[i, 0] = a[i].trace()
            if lw.static(size <= 4):
                out[i, 1] = a[i].determinant()
            a[i] = a[i].inverse()

    # The large entries lie off the diagonal, so elimination has to pivot.
    a = reals((count, size, size)) + np.float32(2 * size * np.roll(np.eye(size), 1, axis=0))
    a[:, 0, 0] *= size == 1
    inverse, out = a.copy(), blank((count, 2), "float32")
    kernel(inverse, out)
    assert_allclose(inverse, np.linalg.inv(a), atol=1e-5)
    assert_allclose(out[:, 0], np.trace(a, axis1=1, axis2=2), atol=1e-5)
    if size <= 4:
        assert_allclose(out[:, 1], np.linalg.det(a), rtol=1e-5)


@pytest.mark.parametrize("size", [2, 3, 4])
def test_determinant_and_inverse(backend, size):
    check_inverse(size, N)


@pytest.mark.parametrize("size", [1, 5, 12])
def test_inverse_of_other_sizes(frontend, size):
    check_inverse(size, 3)


def test_vectors_and_matrices_in_python(frontend):
    a, u = np.array([[1.0, 2.0], [3.0, 5.0]]), np.array([3.0, 4.0])
    m, v = lw.Matrix(a.tolist()), lw.Vector(u.tolist())
    results = [m @ v, m @ m, m * m - 1, 2 / v, -v, m.transpose(), v.normalized(), v.yx]
    expected = [a @ u, a @ a, a * a - 1, 2 / u, -u, a.T, u / 5, u[::-1]]
    for result, values in zip(results, expected, strict=True):
        assert_allclose(result.to_numpy(), values, rtol=1e-6)
    assert (v.norm(), v.dot(v), m.sum(), m.trace(), m[1, 0], m.n, v.n) == (5, 25, 11, 6, 3, 2, 2)
    v.x, m[0, 1] = 7, 9
    assert (v.to_list(), m.to_list()) == ([7, 4], [[1, 9], [3, 5]])
    assert lw.math.ivec3(1, lw.math.vec2(2.5)).to_list() == [1, 2, 2]


def test_python_vectors_are_captured(frontend):
    gravity, turn = lw.Vector([0.0, -9.5]), lw.Matrix([[0, -1], [1, 0]])

    @lw.func
    def cases(n):
        return [gravity * n, turn @ gravity, gravity[n - 1], gravity.y, turn[n - 1, 0]]

    assert_results(cases, 2, [[0, -19], [9.5, 0], -9.5, -9.5, 1])
