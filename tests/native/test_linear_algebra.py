"""Products and factorisations take the right route for any size and strides, and match NumPy."""

import os
import subprocess
import sys
import warnings

import numpy as np
import pytest

import lanewise as lw

TYPES = [np.float32, np.float64, np.complex64, np.complex128]


def draw(shape, dtype=np.float64):
    rng = np.random.default_rng(sum(shape))
    values = rng.uniform(-4, 4, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.uniform(-4, 4, shape)
    return values.astype(dtype)


def assert_close(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    scale = np.abs(expected).max(initial=1)
    np.testing.assert_allclose(actual, expected, atol=200 * scale * np.finfo(actual.dtype).eps)


def product(a, b):
    return a @ b


def factorizations(a, b):
    return np.linalg.cholesky(a), np.linalg.solve(a, b), np.linalg.inv(a)


def product_and_factors(a, b):
    return a @ b, np.linalg.cholesky(a), np.linalg.solve(a[::-1], b)


def positive_definite(n, dtype):
    root = draw((n, n), dtype)
    return root @ root.conj().T + 30 * n * np.eye(n, dtype=dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_products_of_every_size(dtype):
    compiled = lw.native(product)
    sizes = [(0, 3, 2), (3, 0, 2), (3, 5, 2), (1, 5000, 1), (700, 300, 1), (1, 300, 700)]
    for m, k, n in [*sizes, (150, 1, 40), (17, 19, 23), (130, 70, 101)]:
        a, b = draw((m, k), dtype), draw((k, n), dtype)
        assert_close(compiled(a, b), a @ b)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_few_vectors_times_a_large_matrix(dtype):
    def layer(x, weights, out, scale):
        out[:, ::2] += scale * (x @ weights[:, 3:])

    compiled = lw.native(layer)
    for vectors, depth, width in [(8, 1035, 517), (3, 519, 2061), (2, 2049, 259)]:
        x, weights = draw((depth, vectors), dtype).T, draw((depth, width + 3), dtype)
        actual, expected = (draw((vectors, 2 * width), dtype) for _ in range(2))
        compiled(x, weights, actual, 0.5), layer(x, weights, expected, 0.5)
        assert_close(actual, expected)


@pytest.mark.parametrize("dtype", [np.float64, np.complex64])
def test_products_of_views(dtype):
    def products(a, b):
        return a.T @ b, a @ a.T, a.T @ a, a[::-2, 1:] @ b[1:70, ::3], b[:, 3] @ a

    a, b = draw((150, 70), dtype), draw((150, 33), dtype)
    for actual, expected in zip(lw.native(products)(a, b), products(a, b), strict=True):
        assert_close(actual, expected)


def test_threads_share_many_right_hand_sides():
    a, b = positive_definite(70, complex), draw((70, 201), complex)
    for actual, expected in zip(lw.native(factorizations)(a, b), factorizations(a, b), strict=True):
        assert_close(actual, expected)


def test_a_matrix_times_its_transpose_is_exactly_symmetric():
    def gram(a):
        return a @ a.T

    result = lw.native(gram)(draw((203, 90)))
    np.testing.assert_array_equal(result, result.T)


@pytest.mark.parametrize("dtype", [np.int8, np.bool_])
def test_integer_products_wrap(dtype):
    a, b = (20 * draw((40, 30))).astype(dtype), (draw((30, 21)) > 3.7).astype(dtype)
    np.testing.assert_array_equal(lw.native(product)(a, b), a @ b, strict=True)


def test_a_batch_of_products():
    a, b = draw((24, 40, 50)), draw((24, 50, 30))
    assert_close(lw.native(product)(a, b), a @ b)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_factorizations(dtype):
    compiled = lw.native(factorizations)
    for n in (0, 1, 45):
        a, b = positive_definite(n, dtype), draw((n, 3), dtype)
        for actual, expected in zip(compiled(a, b), factorizations(a, b), strict=True):
            assert_close(actual, expected)
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        compiled(-a, b)


@pytest.mark.parametrize("library", ["scipy", "none"])
def test_without_numpys_library(library):
    program = """
from native.test_linear_algebra import *

a, b = positive_definite(40, complex), draw((40, 9), complex)
for actual, expected in zip(lw.native(product_and_factors)(a, b), product_and_factors(a, b)):
    assert_close(actual, expected)
"""
    environment = {**os.environ, "LANEWISE_BLAS": library, "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_cuda_sends_only_large_products_to_cublas(sim, on_cuda, dtype):
    compiled = lw.native(product, target="cuda")
    for m, k, n, calls in [(3, 5, 4, 0), (70, 65, 66, 1)]:
        a, b = draw((m, k), dtype), draw((n, k), dtype)
        before = sim.cublas().cublasSimProductCount()
        result = compiled(a, b.T)
        assert sim.cublas().cublasSimProductCount() - before == calls
        assert_close(result, a @ b.T)


def test_cuda_factorizes_on_the_host_and_warns_once(cuda):
    def solve(a, b):
        return np.linalg.solve(2 * a, b) + 1

    compiled, a, b = lw.native(solve, target="cuda"), positive_definite(6, complex), draw((6, 2))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            assert_close(compiled(a, b), solve(a, b))
    assert sum("runs on the host" in str(warning.message) for warning in caught) == 1
