"""Small decompositions, checked by their defining properties and against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
from lanewise.compat._stand_in import StandIn

from .support import FLOATS


@pytest.fixture
def lanes():
    """Run once, in the host's lanes: the library is the same code on every back end."""
    lw.init(arch=lw.cpu, _always_vectorize=True)
    yield
    lw.reset()


def apply(function, shapes, *inputs):
    """Call a function in a kernel on each row of the inputs, and return its results."""
    flat_in = np.concatenate([a.reshape(len(a), -1) for a in inputs], axis=1)
    flat_out = np.zeros((len(flat_in), sum(map(np.prod, shapes))), flat_in.dtype)
    types = [
        lw.types.matrix(*a.shape[1:]) if a.ndim == 3 else lw.types.vector(a.shape[1])
        for a in inputs
    ]
    starts = np.cumsum([0, *(a[0].size for a in inputs)]).tolist()
    places = [(k, index) for k, shape in enumerate(shapes) for index in np.ndindex(shape)]

    @lw.kernel
    def kernel(x: lw.types.ndarray(), out: lw.types.ndarray()):
        for i in range(x.shape[0]):
            arguments = [
                kind([x[i, j] for j in range(starts[k], starts[k + 1])])
                for k, kind in enumerate(types)
            ]
            results = function(*arguments)
            found = [results] if lw.static(len(shapes) == 1) else list(results)
            row = lw.Vector([found[k][index] for k, index in places])
            for j in range(len(places)):
                out[i, j] = row[j]

    kernel(flat_in, flat_out)
    ends = np.cumsum([np.prod(shape) for shape in shapes])[:-1]
    parts = np.split(flat_out.astype(np.float64), ends, axis=1)
    return [part.reshape(-1, *shape) for part, shape in zip(parts, shapes)]


def hard_matrices(n, dtype, count=300, symmetric=False):
    """Random matrices, and those whose values repeat, vanish, are negative or lie far apart."""
    rng = np.random.default_rng(n)
    spread = rng.normal(size=(count, n)) * 10.0 ** rng.uniform(-12, 0, (count, n))
    repeated = rng.integers(-1, 3, (count, n)).astype(float)
    close = repeated + rng.normal(size=(count, n)) * 10.0 ** rng.uniform(-16, -1, (count, 1))
    values = np.concatenate([spread, repeated, close])
    u, v = np.linalg.qr(rng.normal(size=(2, len(values), n, n)))[0]
    made = (u * values[:, None, :]) @ transposed(u if symmetric else v)
    plain = [rng.normal(size=(count, n, n)), rng.integers(-1, 2, (count, n, n))]
    special = [np.zeros((n, n)), np.eye(n), -np.eye(n), np.ones((n, n)), np.eye(n)[::-1]]
    a = np.concatenate([made, *plain, special])
    if symmetric:
        a = (a + transposed(a)) / 2
    far = 20 if dtype == "float32" else 250
    a[::5] *= 10.0 ** rng.uniform(-far, far, (len(a[::5]), 1, 1))
    return a.astype(dtype)


def transposed(a):
    return a.swapaxes(-1, -2)


def diagonal(values):
    return values[:, None, :] * np.eye(values.shape[1])


def assert_near(actual, expected, a, ulps, relative=True):
    """Compare to within some roundoffs of the largest entry of each matrix in `a`."""
    size = np.abs(a).max(axis=(1, 2)).astype(float) if relative else np.ones(len(a))
    error = np.abs(actual - expected).reshape(len(a), -1).max(axis=1)
    worst = (error / np.maximum(size, 1e-300)).max() / np.finfo(a.dtype).eps
    assert worst <= ulps


def assert_orthogonal(q, a, ulps):
    assert_near(transposed(q) @ q, np.eye(q.shape[1]), a, ulps, relative=False)


def check_svd(a, u, s, v):
    n, values = a.shape[1], np.diagonal(s, axis1=1, axis2=2)
    assert_array_equal(s, diagonal(values))
    assert_near(u @ s @ transposed(v), a, a, 40)
    assert_near(np.abs(values), np.linalg.svd(a.astype(float))[1], a, 40)
    assert_orthogonal(u, a, 30)
    assert_orthogonal(v, a, 30)
    assert (np.diff(np.abs(values)) <= 0).all() and (values[:, :2] >= 0).all()
    assert (np.linalg.det(v) > 0).all()
    assert n == 2 or (np.linalg.det(u) > 0).all()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("n", [2, 3])
def test_svd(lanes, n, dtype):
    a = hard_matrices(n, dtype)
    check_svd(a, *apply(lw.svd, [(n, n)] * 3, a))


def test_svd_in_the_interpreter_and_in_python(frontend):
    a = hard_matrices(3, "float32", 4)
    check_svd(a, *apply(lw.svd, [(3, 3)] * 3, a))
    a = hard_matrices(3, "float64", 2)
    results = [[m.to_numpy() for m in lw.svd(lw.Matrix(one))] for one in a]
    check_svd(a, *np.swapaxes(results, 0, 1))


def test_svd_keeps_the_identity_exact_and_passes_nan_on(lanes):
    a = np.array([np.eye(3), np.eye(3)], np.float32)
    a[1, 0, 1] = np.nan
    u, s, v = apply(lw.svd, [(3, 3)] * 3, a)
    assert_array_equal([u[0], s[0], v[0]], [np.eye(3)] * 3)
    assert np.isnan(np.diagonal(s[1])).all()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("n", [2, 3])
def test_polar_decompose(lanes, n, dtype):
    a = hard_matrices(n, dtype)
    r, s = apply(lw.polar_decompose, [(n, n)] * 2, a)
    assert_array_equal(s, transposed(s))
    assert_near(r @ s, a, a, 60)
    assert_orthogonal(r, a, 40)
    expected = np.linalg.svd(a.astype(float))[1]
    if n == 3:
        assert (np.linalg.det(r) > 0).all()
        expected[:, 2] *= np.linalg.slogdet(a.astype(float))[0]
    assert_near(np.linalg.eigvalsh(s), np.sort(expected), a, 60)


@pytest.mark.parametrize(
    ("n", "dtype"), [(1, "float32"), (2, "float64"), (3, "float32"), (3, "float64"), (6, "float64")]
)
def test_sym_eig(lanes, n, dtype):
    a = hard_matrices(n, dtype, 3000, symmetric=True)
    values, v = apply(lw.sym_eig, [(n,), (n, n)], a)
    assert (np.diff(values) >= 0).all()
    assert_near(values, np.linalg.eigvalsh(a.astype(float)), a, 12 * n)
    assert_near(v @ diagonal(values) @ transposed(v), a, a, 15 * n)
    assert_orthogonal(v, a, 10 * n)


def test_taichis_sym_eig_descends_in_2x2(lanes):
    a = np.array([[[2, 1], [1, 2]]], np.float32)
    values, v = apply(StandIn("taichi").sym_eig, [(2,), (2, 2)], a)
    assert_allclose(values, [[3, 1]], 1e-6)
    assert_allclose(a @ v, v * [3, 1], 1e-6)
    assert StandIn("quadrants").sym_eig is lw.sym_eig


def test_make_spd(lanes):
    a = hard_matrices(4, "float64", 3000, symmetric=True)
    values, v = np.linalg.eigh(a)
    (result,) = apply(lw.make_spd, [(4, 4)], a)
    assert_near(result, v @ diagonal(np.maximum(values, 0)) @ transposed(v), a, 60)


@pytest.mark.parametrize("dtype", FLOATS)
def test_eig(lanes, dtype):
    a = hard_matrices(2, dtype)
    values, vectors = apply(lw.eig, [(2, 2), (4, 2)], a)
    values, vectors = values @ [1, 1j], vectors[:, ::2] + 1j * vectors[:, 1::2]
    assert_near(a @ vectors, vectors * values[:, None, :], a, 20)
    assert_near(values.sum(axis=1), np.trace(a.astype(float), axis1=1, axis2=2), a, 8)
    assert_near(np.linalg.norm(vectors, axis=1), 1, a, 8, relative=False)
    assert (values[:, 0].real >= values[:, 1].real).all() and (values[:, 0].imag >= 0).all()


@pytest.mark.parametrize(("n", "dtype"), [(2, "float32"), (3, "float64"), (5, "float64")])
def test_solve_pivots(lanes, n, dtype):
    rng = np.random.default_rng(0)
    a = np.linalg.qr(rng.normal(size=(200, n, n)))[0].astype(dtype)
    a[:50] = [np.eye(n)[rng.permutation(n)] + 1e-20 for _ in range(50)]
    b = rng.normal(size=(200, n)).astype(dtype)
    (x,) = apply(lw.solve, [(n,)], a, b)
    assert_near(x, np.linalg.solve(a.astype(float), b[..., None])[..., 0], a, 40)


@pytest.mark.parametrize(("default", "given"), [(lw.f64, lw.f32), (lw.f32, lw.f64), (lw.f32, None)])
def test_dt_is_the_type_of_the_results(frontend, default, given):
    frontend.init(default_fp=default)

    @lw.kernel
    def kernel() -> lw.f64:
        a = lw.Matrix([[1, 2], [3, 4]])
        return lw.svd(a, given)[1][0, 0]

    exact, found = np.linalg.svd([[1, 2], [3, 4]])[1][0], kernel()
    assert_allclose(found, exact, 1e-14 if given is lw.f64 else 1e-6)
    assert (float(np.float32(found)) == found) == (given is not lw.f64)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("lw.svd(lw.Matrix.one(float, 4, 4))", "2x2 or 3x3"),
        ("lw.polar_decompose(1.0)", "2x2 or 3x3"),
        ("lw.sym_eig(lw.Matrix.one(float, 2, 3))", "square"),
        ("lw.eig(lw.math.eye(3))", "2x2"),
        ("lw.solve(lw.math.eye(3), lw.math.vec2(1))", "each row"),
        ("lw.svd(lw.math.eye(3), int)", "float type"),
    ],
)
def test_bad_arguments_name_the_callers_line(frontend, load, call, message):
    program = load(f"@lw.kernel\ndef kernel():\n    {call}")
    with pytest.raises(lw.LanewiseTypeError, match=f"program.py:4.*{message}"):
        program.kernel()
