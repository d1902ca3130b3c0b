"""The message of an `assert` is evaluated only where the assertion fails."""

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
