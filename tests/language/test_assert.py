"""`assert`, which is active in debug mode."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import Array, N, blank


@lw.kernel
def copy_positive(x: Array, out: Array):
    for i in x:
        if x[i] != 0:
            assert x[i] > 0, f"cell {i} holds {x[i]}"
            out[i] = x[i]


def test_assert_is_ignored_without_debug(backend):
    x, out = np.full(N, -3, np.int32), blank(N)
    copy_positive(x, out)
    assert_array_equal(out, x)


def test_failing_lane_is_reported_and_the_kernel_stays_usable(backend):
    backend.init(debug=True)
    good = np.arange(3001, dtype=np.int32) % 3
    for position in (0, 5, 16, 1777, 3000):
        x = good.copy()
        x[position] = -4
        with pytest.raises(lw.LanewiseAssertionError, match=f"cell {position} holds -4"):
            copy_positive(x, blank(len(x)))
    out = np.zeros_like(good)
    copy_positive(good, out)
    assert_array_equal(out, good)


def test_message_forms(frontend):
    @lw.func
    def check(n, x):
        assert n != 1
        assert n != 2, "plain text"
        assert n != 3, "n is %d and x is %f" % (n, x)  # noqa: UP031

    @lw.kernel
    def kernel(n: int):
        check(n, n / 2)

    frontend.init(debug=True)
    kernel(0)
    for n, message in [(1, "n != 1"), (2, "plain text"), (3, r"n is 3 and x is 1\.5")]:
        with pytest.raises(lw.LanewiseAssertionError, match=message):
            kernel(n)


def test_failed_assert_stops_serial_code(backend):
    @lw.kernel
    def kernel(out: Array, n: int):
        out[0] = 1
        assert n > 0
        out[1] = 1

    backend.init(debug=True)
    out = np.zeros(2, np.int32)
    with pytest.raises(lw.LanewiseAssertionError):
        kernel(out, 0)
    assert out.tolist() == [1, 0]
