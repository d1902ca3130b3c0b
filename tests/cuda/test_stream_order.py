"""Launches are ordered with every stream that has work on their arrays, and the host never waits.

The stand-in runs work as late as it may, so a missing dependency gives a wrong answer.
"""

import contextlib
import gc
import weakref

import numpy as np
import pytest
from cuda_sim.arrays import DlpackArray, InterfaceArray, LegacyDlpackArray
from cuda_support import VALUES, Array, TorchLike, add_to, double, ndarray_of
from numpy.testing import assert_array_equal

import lanewise as lw

LIBRARIES = [DlpackArray, LegacyDlpackArray, InterfaceArray, TorchLike]


class Foreign:
    """Another library's stream."""

    def __init__(self, handle):
        self.handle = handle

    def __cuda_stream__(self):
        return 0, self.handle


def produce_then_launch(sim, library):
    out = lw.ndarray(lw.i32, 12)
    x = library(VALUES, stream=sim.create_stream())
    add_to(out, x)
    return out.to_numpy()


def produce_then_import(sim, library):
    return lw.from_dlpack(library(VALUES, stream=sim.create_stream())).to_numpy()


def export_then_consume(sim, library):
    x = ndarray_of(VALUES)
    return library.view_of(x, sim.create_stream()).numpy()


def launch_then_consume(sim, library):
    x = library(0 * VALUES, stream=sim.create_stream())
    add_to(x, ndarray_of(VALUES))
    return x.numpy()


EXCHANGES = [
    *((produce_then_launch, library) for library in LIBRARIES),
    *((produce_then_import, library) for library in LIBRARIES),
    *((export_then_consume, library) for library in LIBRARIES[:3]),
    *((launch_then_consume, library) for library in LIBRARIES[2:]),
]


@pytest.mark.parametrize(("exchange", "library"), EXCHANGES)
def test_an_exchange_is_ordered_and_goes_wrong_without_its_waits(sim, exchange, library):
    with sim.counting() as counted:
        assert_array_equal(exchange(sim, library), VALUES)
    assert counted["stream_waits"] > 0
    with sim.skipping_waits(), contextlib.suppress(RuntimeError):
        assert not np.array_equal(exchange(sim, library), VALUES)
    with contextlib.suppress(RuntimeError):
        sim.synchronize()
    sim.clear_fault()


def test_a_launch_joins_the_producers_current_stream(sim):
    stream = sim.create_stream()
    x = TorchLike(VALUES, stream=stream)
    with sim.skipping_waits():  # Sharing the stream is then all that orders them.
        double(x)
        assert_array_equal(x.numpy(), 2 * VALUES)


def test_equal_streams_need_no_event(sim):
    x = TorchLike(VALUES)
    with sim.counting() as counted:
        add_to(x, ndarray_of(VALUES))
        double(x)
    assert counted["stream_waits"] == 0
    assert_array_equal(x.numpy(), 4 * VALUES)


def test_a_dlpack_argument_is_handed_the_launch_stream(sim):
    current, chosen = sim.create_stream(), sim.create_stream()
    x = DlpackArray(VALUES)
    double(x)
    out = TorchLike(VALUES, stream=current)
    add_to(out, x)
    add_to(out, x, qd_stream=Foreign(chosen))
    assert x.requested_streams == (sim.LEGACY_STREAM, current, chosen)
    assert_array_equal(out.numpy(), 5 * VALUES)


def test_a_kept_view_stays_ordered_with_the_default_stream(sim):
    x = ndarray_of(VALUES)
    view = DlpackArray.view_of(x)
    with lw.create_stream() as ours:
        for stream in (None, ours, Foreign(sim.create_stream())):
            view.assign(VALUES)
            double(x, qd_stream=stream)
            assert_array_equal(view.numpy(), 2 * VALUES)


@pytest.mark.parametrize(("stream", "waits"), [(None, 0), (0, 0), (1, 0), (-1, 0), (2, 1)])
def test_the_special_stream_numbers(sim, stream, waits):
    x = ndarray_of(VALUES)
    with sim.counting() as counted:
        x.__dlpack__(stream=stream)
    assert (counted["stream_waits"], counted["host_waits"]) == (waits, 0)


@pytest.mark.parametrize(
    ("stream", "kind"), [(-2, ValueError), (2**70, ValueError), ("1", TypeError)]
)
def test_a_bad_stream_number_is_refused(cuda, stream, kind):
    with pytest.raises(kind, match="stream"):
        ndarray_of(VALUES).__dlpack__(stream=stream)


def test_events_order_our_own_streams(backend):
    x = ndarray_of(VALUES)
    out = lw.ndarray(lw.i32, 12)
    with lw.create_stream() as a, lw.create_stream() as b, lw.create_event() as doubled:
        double(x, qd_stream=a)
        doubled.record(qd_stream=a)
        doubled.wait(qd_stream=b)
        add_to(out, x, qd_stream=b)
        b.synchronize()
        doubled.synchronize()
    assert_array_equal(out.to_numpy(), 2 * VALUES)
    with pytest.raises(RuntimeError, match="stream has been destroyed"):
        double(x, qd_stream=a)
    with pytest.raises(TypeError, match="qd_stream takes a stream"):
        double(x, qd_stream=7)


def test_our_own_streams_do_not_wait_for_each_other(sim):
    x, out = ndarray_of(VALUES), lw.ndarray(lw.i32, 12)
    # A first call is work for the default stream, which both would wait for.
    add_to(out, lw.ndarray(lw.i32, 12))
    double(out)
    with lw.create_stream() as a, lw.create_stream() as b:
        double(x, qd_stream=a)
        add_to(out, x, qd_stream=b)
        b.synchronize()
    assert_array_equal(out.to_numpy(), VALUES)


def test_a_stream_of_another_device_is_refused(cuda):
    stream = lw.create_stream()
    lw.init(arch=lw.cpu)
    with pytest.raises(RuntimeError, match="another device"):
        double(VALUES.copy(), qd_stream=stream)


def test_nothing_waits_until_the_host_asks(sim):
    total = lw.field(lw.i32, ())

    @lw.kernel
    def step(x: Array):
        count = 0
        for i in x:
            count += x[i] > 0
        for i in range(count):
            total[None] += x[i]

    with sim.counting() as counted:
        x, twin = ndarray_of(VALUES), lw.Vector.field(2, lw.f64, 5)
        foreign = TorchLike(VALUES, stream=sim.create_stream())
        for _ in range(3):
            step(x)
            step(foreign)
            twin.fill([1, 2])
            lw.ndarray(lw.i32, 12).copy_from(x)
        x[0] = 5
        x.__dlpack__(stream=foreign.stream)
    assert counted["host_waits"] == counted["bytes_to_host"] == 0
    assert counted["modules_loaded"] <= 2  # The kernel's, and the one that copies.
    assert total[None] == 6 * VALUES.sum()


@pytest.mark.parametrize("library", LIBRARIES)
def test_an_argument_lives_until_its_launch_is_over(sim, library):
    out, x = lw.ndarray(lw.i32, 12), library(VALUES, stream=sim.create_stream())
    add_to(out, x)
    memory = weakref.ref(x.owner)
    del x
    gc.collect()
    assert memory() is not None
    assert_array_equal(out.to_numpy(), VALUES)
    gc.collect()
    assert memory() is None


def test_an_import_lives_until_its_launches_are_over(sim):
    out, source = lw.ndarray(lw.i32, 12), DlpackArray(VALUES, stream=sim.create_stream())
    memory = weakref.ref(source.owner)
    add_to(out, lw.from_dlpack(source))
    del source
    gc.collect()
    assert memory() is not None
    assert_array_equal(out.to_numpy(), VALUES)
    gc.collect()
    assert memory() is None


def test_a_capture_takes_plain_launches_and_refuses_the_rest(sim):
    @lw.kernel
    def first(x: Array) -> int:
        return x[0]

    @lw.kernel
    def shuffle(x: Array):
        x[0] = lw.random(int)

    stream = sim.create_stream()
    x, ours = TorchLike(VALUES, stream=stream), ndarray_of(VALUES)
    sim.synchronize()
    with sim.capturing(stream):
        add_to(x, ours)
        for call, cause in [
            (lambda: add_to(x, VALUES), "cannot capture the copy"),
            (lambda: first(x), "returns a value"),
            (lambda: shuffle(x), "random numbers"),
        ]:
            with pytest.raises(RuntimeError, match=cause):
                call()
    assert_array_equal(x.numpy(), 2 * VALUES)
