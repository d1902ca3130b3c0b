"""What the protocols say of a GPU's memory, and how long that memory lasts."""

import gc
import types

import numpy as np
import pytest
from cuda_sim.arrays import DlpackArray, InterfaceArray
from cuda_support import VALUES, add_to, double, ndarray_of
from numpy.testing import assert_array_equal

import lanewise as lw


def described_as(array, **changes):
    interface = array.__cuda_array_interface__ | changes
    return types.SimpleNamespace(__cuda_array_interface__=interface, keep=array)


def test_our_interface(cuda):
    x = lw.field(lw.f32, (2, 3), order="ji")
    interface = x.__cuda_array_interface__
    assert interface.pop("data")[1] is False
    assert interface == {
        "version": 3,
        "shape": (2, 3),
        "typestr": "<f4",
        "strides": (4, 8),
        "stream": 1,
    }
    assert lw.Vector.ndarray(3, lw.u1, 2).__cuda_array_interface__["strides"] is None
    assert lw.ndarray(lw.i8, (0, 2)).__cuda_array_interface__["data"] == (0, False)
    for other in (lw.ndarray(lw.bf16, 2), lw.from_dlpack(VALUES)):
        assert not hasattr(other, "__cuda_array_interface__")


def test_an_interface_shares_memory_with_any_strides(cuda):
    x = ndarray_of(VALUES)
    last = x.__cuda_array_interface__["data"][0] + 44
    backwards = described_as(x, shape=(6,), strides=(-8,), data=(last, False))
    double(backwards)
    assert x.to_numpy().tolist() == [1, 4, 3, 8, 5, 12, 7, 16, 9, 20, 11, 24]
    imported = lw.from_dlpack(backwards)
    assert imported.to_numpy().tolist() == [24, 20, 16, 12, 8, 4]
    assert lw.from_dlpack(imported.__dlpack__()).to_numpy().tolist() == [24, 20, 16, 12, 8, 4]


@pytest.mark.parametrize(
    ("changes", "kind", "cause"),
    [
        ({"typestr": "<c8"}, TypeError, "not supported"),
        ({"typestr": ">i4"}, BufferError, "swapped"),
        ({"strides": (6,)}, BufferError, "whole numbers"),
        ({"strides": (4, 4)}, BufferError, "strides"),
        ({"shape": (-1,)}, BufferError, "negative"),
        ({"shape": None}, BufferError, "shape"),
        ({"mask": VALUES}, TypeError, "mask"),
        ({"data": (0, False)}, BufferError, "no memory"),
        ({"data": (VALUES.ctypes.data, False)}, BufferError, "not CUDA's"),
    ],
)
def test_a_bad_interface_is_refused(cuda, changes, kind, cause):
    with pytest.raises(kind, match=cause):
        double(described_as(ndarray_of(VALUES), **changes))


@pytest.mark.parametrize("library", [DlpackArray, InterfaceArray])
def test_read_only_memory_stays_so(sim, library):
    x = library(VALUES, readonly=True)
    imported = lw.from_dlpack(x)
    for write in (lambda: double(x), lambda: double(imported), lambda: imported.fill(0)):
        with pytest.raises(ValueError, match="read-only"):
            write()
    assert library.view_of(imported).readonly
    assert_array_equal(x.numpy(), VALUES)


@pytest.mark.parametrize("library", [DlpackArray, InterfaceArray])
@pytest.mark.parametrize(("kind", "location"), [("pinned", (1, 0)), ("managed", (2, 1))])
def test_pinned_memory_is_the_hosts_and_managed_its_gpus(sim, library, kind, location):
    x = library(VALUES, kind=kind, device=1)
    sim.synchronize(device=1)
    imported = lw.from_dlpack(x)
    assert imported.__dlpack_device__() == location
    assert_array_equal(imported.to_numpy(), VALUES)


def test_a_copy_between_overlapping_imports_reads_first(sim):
    x = DlpackArray(VALUES)
    lw.from_dlpack(x[2:]).copy_from(lw.from_dlpack(x[:-2]))
    assert x.numpy().tolist() == [1, 2, *range(1, 11)]


def test_a_view_outlives_its_array_and_a_reset(sim):
    view = DlpackArray.view_of(ndarray_of(VALUES))
    lw.init(arch=lw.cuda)
    out = ndarray_of(VALUES)
    add_to(out, view)
    assert_array_equal(out.to_numpy(), 2 * VALUES)


@pytest.mark.parametrize("library", [DlpackArray, InterfaceArray])
def test_an_exported_block_is_not_freed_under_its_consumers_work(sim, library):
    stream = sim.create_stream()
    view = library.view_of(lw.ndarray(lw.i32, 12), stream)
    view.assign(VALUES)
    del view
    gc.collect()
    fresh = lw.ndarray(lw.i32, 12)
    lw.sync()
    sim.synchronize(stream)
    assert not fresh.to_numpy().any()


def test_memory_is_returned(sim):
    lw.sync()
    before = sim.counters()["live_allocations"]
    x = ndarray_of(VALUES)
    del x
    lw.sync()
    assert sim.counters()["live_allocations"] == before
    exported = ndarray_of(VALUES)
    exported.__dlpack__()
    double(exported)
    lw.init(arch=lw.cuda)
    lw.sync()
    assert sim.counters()["live_allocations"] == before


def test_exported_blocks_are_reclaimed_when_memory_runs_out(sim):
    with sim.configured(memory_size=32 << 20):
        for _ in range(10):
            last = lw.ndarray(lw.u8, 8 << 20)
            last.__dlpack__()
        assert last[0] == 0


def test_the_stand_in_catches_a_use_after_free(sim):
    address = sim.allocate(VALUES.nbytes)
    stale = lw.from_dlpack(described_as(ndarray_of(VALUES), data=(address, False)))
    sim.free(address)
    double(stale)
    with pytest.raises(lw.LanewiseRuntimeError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
        lw.sync()
    assert "use after free" in sim.last_fault()
    lw.init(arch=lw.cpu)  # A failed GPU does not stop a program from carrying on without it.
    sim.clear_fault()
    x = np.ones(3, np.int32)
    double(x)
    assert x.tolist() == [2, 2, 2]
