"""Swapped buffers, tiles, shared sweeps, folded scales and private bins: reports and answers."""

import numpy as np
import pytest

import lanewise as lw

from .agreement import assert_agrees, define

SWAPPED = "trades places with a twin"
FOLDED = "straight to its target"
SWEPT = "one sweep of the matrix with the update"

# What the report says, whether it does, and the body.
CASES = {
    "per_step_copy": (
        SWAPPED,
        True,
        """
        for _ in range(steps):
            for _ in range(steps):
                old = a.copy()
                a[1:-1, 1:-1] = old[2:, 1:-1] - old[1:-1, :-2]
                a[:, 0] = a[:, 1]
            b[0] += a[-1]
        """,
    ),
    "copy_that_is_read_afterwards": (
        SWAPPED,
        True,
        """
        while steps > 0:
            old = a.copy()
            a[1:, 1:-1] = old[:-1, 2:] - b[1:, 1:-1]
            b[1:] = old[:-1] + a[1:]
            steps -= 1
        """,
    ),
    "copy_of_an_array_with_another_name": (
        SWAPPED,
        False,
        """
        flat = a.reshape(-1)
        for step in range(steps):
            a[1:] = a[:-1] * 2
            v[:1] += flat[-1:]
        """,
    ),
    "lines": (
        "1 of their arrays",
        True,
        """
        t = np.empty_like(a)
        t[:, 0] = 1
        for k in range(1, n):
            t[:, k] = a[:, k] - t[:, k - 1] / 3
        for k in range(n - 2, -1, -1):
            b[:, k] = t[:, k] - b[:, k + 1] / 7
        """,
    ),
    "columns": (
        "with its columns in the cache",
        True,
        """
        for i in range(n):
            for j in range(n):
                b[i, j] += a[i + 1 :, i] @ b[i + 1 :, j]
        """,
    ),
    "transpose": ("lies crosswise", True, "return a.T + b"),
    "buffer": (
        "made once, ahead of the loop",
        True,
        """
        for i in range(1, n):
            a[i, 1:] += a[i, :-1] - a[i - 1, 1:]
        """,
    ),
    "rank_one": (SWEPT, True, "a += np.outer(v, v); return (2 * v) @ a"),
    "rank_one_then_rows": (SWEPT, True, "a[:-2] -= np.outer(v[2:], v); return a @ v"),
    "rank_one_read_between": (SWEPT, False, "a += np.outer(v, v); v += a[-1]; return v @ a"),
    "scales": (FOLDED, True, "c[:] = steps * (a @ b) - 0.5 * c"),
    "accumulation": (FOLDED, True, "c[1:] -= a[1:] @ b.T"),
    "zero_scale": (FOLDED, True, "a[0, 0] = c[-1, -1] = np.nan; c[:] = 0.0 * a @ b + 0.0 * c"),
    "second_scale": (FOLDED, True, "c[:] = 2 * (a @ a); b[:] = 3 * c + (c := b)"),
    "product_of_the_target": (FOLDED, False, "a += a @ b"),
    "factor_that_changes": (FOLDED, False, "t = a @ b; a[0] = 0; c += t"),
}


@pytest.mark.parametrize("name", CASES)
def test_transformation(name):
    remark, is_made, body = CASES[name]
    body = body if "\n" in body else f"\n        {body}"
    function, compiled = define(f"\n    def f(a, b, c, v, n, steps):{body}"), None
    for n, steps in [(70, 3), *[(401, 1)] * (name == "transpose"), (33, 2), (2, 1), (1, 1), (9, 0)]:

        def arguments():
            a, b, c = np.random.default_rng(0).integers(-4, 5, (3, n, n)) / 2
            return a.copy(), b.copy(), c.copy(), np.arange(n) / 2, n, steps

        compiled = assert_agrees(function, arguments, "openmp", ulps=64, compiled=compiled)
        if n == 70:
            assert (remark in compiled.report()) == is_made


def test_a_folded_product_has_gradients():
    import torch

    def accumulate(a, b, alpha):
        c = a + b
        c[0] = 1
        c[:] = alpha * (a @ b) + 3 * c
        return c

    leaves = [torch.rand(4, 4, dtype=torch.float64, requires_grad=True) for _ in range(2)]
    compiled = lw.native(accumulate)
    found = torch.autograd.grad((compiled(*leaves, 0.5) ** 2).sum(), leaves)
    assert FOLDED in compiled.report()
    a, b = leaves
    expected = 0.5 * (a @ b) + 3 * torch.cat([torch.ones(1, 4), (a + b)[1:]])
    torch.testing.assert_close(found, torch.autograd.grad((expected**2).sum(), leaves))


def histograms(x, weights):
    by_edges = np.histogram(x, np.array([0.1, 0.3, 0.9]))
    return np.histogram(x, 30), np.histogram(x, 7, (0.2, 0.9), weights=weights), by_edges


def test_bands_of_private_bins_add_up(target):
    def arguments():
        rng = np.random.default_rng(0)
        on_edges = rng.integers(0, 31, 30_000) * 0.1 / 3
        return on_edges, rng.integers(0, 9, 30_000) / 4, rng.integers(0, 50, 30_000)

    def counts(x, weights, keys):
        return *histograms(x, weights), np.bincount(keys, weights)

    report = assert_agrees(counts, arguments, target).report()
    assert "private bins" in report and "serial loop" not in report


def chosen(x, mask):
    return x[mask], np.flatnonzero(mask)


def test_packing_joins_its_bands(target):
    compiled, rng = lw.native(chosen, target=target), np.random.default_rng(0)
    for length, share in [(9001, 0.5), (9001, 0.0003), (6144, 1), (6143, 0), (0, 1)]:
        x, mask = rng.random(length), rng.random(length) < share
        assert_agrees(chosen, lambda: (x.copy(), mask.copy()), target, compiled=compiled)


def binned(x, count, low, high):
    return np.histogram(x, count), np.histogram(x, count, (low, high))


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
def test_values_beside_edges_fall_in_numpys_bins(dtype):
    compiled, rng = lw.native(binned), np.random.default_rng(0)
    for _ in range(40):
        count, low = int(rng.integers(1, 300)), rng.uniform(-900, 900)
        high = low + 10 ** rng.uniform(0, 4)
        edges = np.linspace(low, high, count + 1).astype(dtype)
        x = np.concatenate([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)])
        assert_agrees(binned, lambda: (x.astype(dtype), count, low, high), None, compiled=compiled)
