"""The functions that are written in the NumPy subset, against NumPy's and SciPy's own."""

import pytest

from .agreement import assert_agrees, from_snippet, snippets

# A line that raises in NumPy must raise the same.
EXACT = """
np.linspace(x, 7, 11), np.linspace(0, 1, n, endpoint=False), np.linspace(2, 3, 1)
np.linspace(-3, 9, 7, dtype=np.int32), np.linspace(f32[0], f32[1], 5), np.linspace(0, x, zero)
np.linspace(0, 1, n, retstep=True)
np.linspace(0, 1, back)
np.mgrid[0:n, 1:6:2], np.mgrid[:n], np.mgrid[0:1:5j, 0:n], np.ogrid[0:n, 0:2]
np.meshgrid(v, index), np.meshgrid(u, v, one, indexing="ij"), np.indices((2, n))
np.eye(n), np.eye(n, 5, k=back, dtype=np.int8), np.identity(2), np.tri(n, 4, 1)
np.eye(back)
np.triu(m), np.tril(t, back), np.triu(mask, 1), np.tril(table, k=n)
np.diag(u, back), np.diag(m, 1), np.trace(table, 1)
np.ptp(m, axis=0), np.count_nonzero(i32), np.count_nonzero(table, axis=1)
np.cumsum(i8), np.cumsum(m, axis=1), table.cumprod(0), np.cumsum(mask), np.cumsum(empty)
np.diff(m), np.diff(table, 2, axis=0), np.diff(mask), np.diff(empty)
np.bincount(u8), np.bincount(index + 1, u, minlength=9)
np.bincount(index)
np.histogram(long, 7), np.histogram(f32, n), np.histogram(table)
np.histogram(np.arange(31) * 0.1, 30), np.histogram(one, 2), np.histogram(empty, n)
np.histogram(long, 5, range=(-1, 0.5)), np.histogram(nans, 2, (0, 1))
np.histogram(long, np.array([-1.0, 0.0, 0.25, 1.5])), np.histogram(v, 3, weights=i8)
np.histogram(nans, 3)
np.histogram(v, zero)
np.histogram(v, 3, weights=u)
np.concatenate((v, i32, empty)), np.concatenate([m, table], axis=-1), np.append(m, x)
np.concatenate((m, tall))
np.hstack((v, x)), np.hstack((m, square)), np.vstack((v, m)), np.column_stack((u, m))
np.stack((m, m2), axis=1), np.stack([x, 2]), np.atleast_2d(v), np.atleast_1d(x)
np.stack((v, u))
a, b, c = np.split(m, 3, axis=1); b[:] = 0; a, c
a, b, c = np.split(v, [1, n]); d, e = np.array_split(tall, 2, 1); a, b, c, d, e
a, b = np.hsplit(m, 2); c, d = np.vsplit(m, (1,)); a, b, c, d
np.split(v, 4)[0]
np.fliplr(m), np.flipud(t), np.moveaxis(t, 0, -1), np.squeeze(m[:1, None], axis=(0, 1))
np.fliplr(v)
np.squeeze(m, 0)
np.take(m, index), m.take(index, axis=1), np.take(v, n)
np.repeat(m, 2), np.repeat(m, n, axis=0), v.repeat(zero), np.repeat(u, index + 1), np.repeat(x, n)
np.repeat(v, back)
np.tile(v, 2), np.tile(u, (2, n)), np.tile(m, n)
np.roll(v, back), np.roll(m, 7), np.roll(m, (1, n), axis=(0, 1)), np.roll(empty, 1)
np.pad(v, 2), np.pad(m, ((1, 0), (2, n)), constant_values=x)
np.pad(u, (5, 9), "reflect"), np.pad(m, 1, mode="edge"), np.pad(u, 6, "wrap")
np.select([v > 1, v > 0], [w, i32], default=x), np.select([mask], [f32])
np.isclose(v, v + 1e-7 * w), np.isclose(nans, nans), np.allclose(i32, i32), np.array_equal(v, u)
np.sort(nans), np.argsort(table, axis=0, kind="stable"), np.sort(m, axis=None)
np.median(v), np.median(table, axis=0), np.median(nans)
np.searchsorted(np.arange(5), table), np.searchsorted(np.arange(5), n, side="right")
np.unique(table), np.unique(nans), np.unique(empty), m.sort(axis=0), np.squeeze(t[:1, :, :1])
np.fill_diagonal(m, x), np.fill_diagonal(square, v[:3]), m2[np.ix_(index, mask)]
np.nanmin(nans), np.nanmax(nans.reshape(2, 3), axis=0), np.nanmax(i8), np.nansum(nans[:3])
np.maximum.accumulate(m), np.add.accumulate(i8), np.concatenate(t), np.split(v, index[1::2])
np.correlate(i8, i8[:2]), np.correlate(index, u8, "same"), np.correlate(i8, index, "same")
np.outer(u, i32), np.kron(table, table[:2, :2]), np.cross(tall, v[:3])
np.outer(u, v, m); None
np.einsum("ij->ji", m), np.einsum("ii->i", square), np.einsum("ba", table)
np.einsum("ij,kj", table, table), np.einsum("i,i", i8, i8), np.einsum("i,i->", mask, mask)
np.einsum("ij,jk", m, square)
np.einsum("ii", m)
np.einsum("ij,j->k", m, v)
scipy.signal.correlate2d(table, table[:2, :3]), scipy.signal.convolve2d(table, table[:2], "same")
scipy.signal.correlate2d(table, table[:2, :4], mode="same", boundary="symm")
scipy.signal.correlate2d(table[:2, :3], table, "valid")
scipy.signal.correlate2d(m, tall, "valid")
"""

ROUNDED = """
np.var(m), m.std(axis=0), np.var(t, axis=(0, -1), keepdims=True, ddof=1), np.std(table)
np.var(c128, axis=1), np.std(f32), np.var(f16), np.var(empty), np.var(long + 1e4 * x)
np.average(m, axis=1, weights=v * v), np.average(table, weights=m * m), np.average(i8)
np.cov(m), np.cov(tall, rowvar=False, ddof=0), np.cov(v, f32), np.cov(v), np.cov(c128)
np.cov(m[:1]), np.std(m, 0, None, v, 1), np.nanmean(nans[:3]), np.interp(v, np.arange(4), u)
np.corrcoef(m), np.corrcoef(v, w)
np.histogram(long, 4, weights=long * long), np.histogram(long, 4, density=True)
np.linalg.norm(m), np.linalg.norm(c128, axis=0), np.linalg.norm(i8), np.linalg.norm(m, "fro")
np.linalg.norm(v, 1), np.linalg.norm(m, np.inf, axis=1), np.linalg.norm(f32, n)
np.inner(m, m2), np.inner(v, w), np.vdot(c128, c128.T), np.matvec(t, v), np.matvec(t, m[:2])
np.tensordot(t, m), np.tensordot(t, tall, 1), np.tensordot(t, m, axes=([1], [0])), np.vecmat(u, m)
np.einsum("bij,jk->bki", t, tall), np.einsum("...j,...j->...", t, m), np.einsum("ii", square)
np.einsum("i,ij,j", u, m, f32), np.einsum("bij,bkj->bik", t, t), np.einsum("ij,jk", m[:, :1], tall)
scipy.special.softmax(m), scipy.special.softmax(t, axis=-1), scipy.special.softmax(f32 * 100)
scipy.signal.correlate2d(m, c128[:3, :2], "same", fillvalue=2), np.convolve(u, v, "same")
scipy.signal.correlate2d(m, square, boundary="wrap"), np.convolve(v, u), np.convolve(v, u, "valid")
"""


@pytest.mark.parametrize("snippet", snippets(EXACT))
def test_function_is_exact(snippet, on_cpu):
    assert_agrees(*from_snippet(snippet), on_cpu)


@pytest.mark.parametrize("snippet", snippets(ROUNDED))
def test_function_is_close(snippet, on_cpu):
    assert_agrees(*from_snippet(snippet), on_cpu, ulps=16)


REDUCTIONS = """
sum prod min max any all count_nonzero mean argmin argmax ptp var std average
nansum nanmean nanmin nanmax linalg.norm median
""".split()


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reduction_takes_axis_and_keepdims(name, on_cpu):
    options = ["axis=1", "axis=-1, keepdims=True", "keepdims=True"]
    if not name.startswith("arg"):
        options.append("axis=(0, 2), keepdims=True")
    snippet = ", ".join(f"np.{name}(t, {option})" for option in options)
    assert_agrees(*from_snippet(snippet), on_cpu, ulps=64)
