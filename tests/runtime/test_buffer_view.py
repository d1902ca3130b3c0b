"""Views of a stretch of an ndarray, and clamped indices."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw


def test_a_view_shares_memory_and_has_its_own_bounds(backend):
    @lw.kernel
    def kernel(view: lw.BufferView[lw.i32], other: lw.BufferView):
        for i in range(view.size + 1):
            view[i] = other[0].y + i

    x, v = lw.ndarray(lw.i32, 50), lw.Vector.ndarray(2, lw.i32, 4)
    v[2] = [0, 100]
    with pytest.warns(lw.OutOfBoundsWarning):
        kernel(x[3:-7][2:].subview(1, 30), lw.BufferView(v, 2, 1))
        lw.sync()
    assert_array_equal(x.to_numpy(), [0] * 6 + list(range(100, 130)) + [0] * 14)


def test_slices_follow_pythons_rules(frontend):
    x = lw.ndarray(lw.i32, 5)
    x.from_numpy(np.arange(5))
    for bounds in (np.s_[:], np.s_[-2:], np.s_[3:1], np.s_[2:99], np.s_[5:]):
        assert_array_equal(x[bounds].to_numpy(), np.arange(5)[bounds])
    view = x[1:3]
    del x
    assert (view.size, view.shape, view[1]) == (2, (2,), 2)


def test_bad_views(frontend):
    x = lw.ndarray(lw.i32, 5)
    for offset, size in [(-1, 2), (4, 2), (2, -1)]:
        with pytest.raises(ValueError, match="do not lie in"):
            lw.BufferView(x, offset, size)
    with pytest.raises(ValueError, match="step of 1"):
        x[::2]
    with pytest.raises(TypeError, match="1-D"):
        lw.ndarray(lw.i32, (2, 2))[:1]
    with pytest.raises(IndexError):
        x[1:3][2]


def test_clamping_applies_to_reads_writes_and_atomics(backend):
    clamped = lw.types.ndarray(boundary="clamp")

    @lw.kernel
    def kernel(x: clamped, counts: clamped, out: lw.types.ndarray()):
        for i, j in out:
            out[i, j] = x[i - 2, j - 3]
            counts[j - 3] += 1
        x[-5, 99] = -1

    x, counts = np.arange(120, dtype=np.int32).reshape(4, 30), np.zeros(30, np.int32)
    out, expected = np.zeros((8, 36), np.int32), np.pad(x, [(2, 2), (3, 3)], "edge")
    kernel(x, counts, out)
    assert_array_equal(out, expected)
    assert_array_equal(counts, [32] + [8] * 28 + [32])
    assert x[0, 29] == -1
