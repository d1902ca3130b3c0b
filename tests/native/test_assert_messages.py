"""The message of an `assert`, which is evaluated only where the assertion fails."""

import numpy as np
import pytest

import lanewise as lw


def complain(n):
    raise ValueError(f"{n} is not positive")


def test_a_message_that_always_raises_spares_the_calls_that_pass():
    @lw.native
    def double(n):
        assert n > 0, complain(n)
        return 2 * n

    assert double(3) == 6
    with pytest.raises(ValueError, match="-1 is not positive"):
        double(-1)


def test_a_large_unsigned_number_has_no_sign():
    @lw.native
    def check(x):
        assert x[0] < 5, f"got {x[0]}"

    with pytest.raises(AssertionError, match=f"got {2**63 + 1}"):
        check(np.array([2**63 + 1], np.uint64))
