"""What threads print, and their faults, reach the user at the next synchronisation."""

import gc
import warnings

import pytest
from cuda_support import VALUES, Array, double, ndarray_of

import lanewise as lw


def make_peek():
    @lw.kernel
    def peek(x: Array, k: int):
        for i in range(1):
            x[i] = x[k]

    return peek


@lw.kernel
def first(x: Array) -> int:
    return x[0]


def wait_for_event(x):
    with lw.create_event() as event:
        event.record()
        event.synchronize()


WAITS = {
    "sync": lambda x: lw.sync(),
    "element": lambda x: x[0],
    "to_numpy": lambda x: x.to_numpy(),
    "result": first,
    "event": wait_for_event,
    "reset": lambda x: lw.reset(),
}


@pytest.mark.parametrize("wait", WAITS)
def test_a_skipped_access_warns_at_the_next_wait(cuda, wait):
    x = ndarray_of(VALUES)
    make_peek()(x, 99)
    gc.collect()  # The kernel is gone by then.
    with pytest.warns(lw.OutOfBoundsWarning, match=r"index 99 .* x, of shape \(12,\)") as caught:
        WAITS[wait](x)
    assert [w.filename for w in caught] == [__file__]


def test_a_warning_that_became_an_error_comes_again(cuda):
    x, peek = ndarray_of(VALUES), make_peek()
    for _ in range(2):
        peek(x, 99)
        with pytest.raises(lw.OutOfBoundsWarning):
            lw.sync()


def test_a_fatal_access_raises_at_the_next_wait_and_only_then(cuda):
    cuda.init(check_out_of_bound=True)
    x, y = ndarray_of(VALUES), ndarray_of(VALUES)
    make_peek()(x, -1)
    double(y)
    with pytest.raises(lw.LanewiseAssertionError, match=r"test_device_log.py:\d+.*index -1"):
        lw.sync()
    assert (x[0], y[0]) == (1, 2)


def test_the_hosts_lines_and_the_threads_keep_their_order(cuda, capsys):
    @lw.kernel
    def talk(x: Array, n: int):
        print("start", n)
        for i in range(1):
            print("thread", x[i])
        print("between")
        print("serial", x[1])

    talk(ndarray_of(VALUES), 5)
    assert capsys.readouterr().out == "start 5\nthread 1\nbetween\nserial 2\n"


def test_an_overflow_of_the_log_is_reported(cuda, capsys):
    @lw.kernel
    def chatter(n: int):
        for i in range(n):
            print(lw.Vector([i] * 30))

    with pytest.warns(lw.LanewiseWarning, match="some of it is lost"):
        chatter(33_000)
    assert capsys.readouterr().out.count("\n") == 2**20 // 32
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        chatter(2)
    assert capsys.readouterr().out.count("\n") == 2


def test_a_clean_log_is_not_copied(sim):
    double(ndarray_of(VALUES))
    with sim.counting() as counted:
        lw.sync()
    assert counted["bytes_to_host"] == 0
