"""Each argument is used in place, staged or refused, according to where it is."""

import warnings

import numpy as np
import pytest
from cuda_sim.arrays import DlpackArray, InterfaceArray
from cuda_support import VALUES, Array, TorchLike, add_to, double, ndarray_of
from numpy.testing import assert_array_equal

import lanewise as lw

HERE = "in place"
RULES = {
    ("cpu", "pinned", 0): HERE,
    ("cpu", "device", 0): "staged",
    ("cpu", "managed", 0): HERE,
    ("cpu", "device", 1): "staged",
    ("cuda", "pinned", 0): "staged",
    ("cuda", "device", 0): HERE,
    ("cuda", "managed", 0): HERE,
}


@pytest.fixture(params=["cuda", "cpu"])
def away(request, sim):
    """A function that puts values where kernels cannot reach them, and one that reads them back."""
    warnings.simplefilter("ignore", lw.PerformanceWarning)
    if request.param == "cuda":
        return np.array, np.asarray
    lw.init(arch=lw.cpu)
    return DlpackArray, DlpackArray.numpy


@pytest.mark.parametrize("library", [DlpackArray, InterfaceArray, TorchLike])
@pytest.mark.parametrize(("arch", "kind", "device"), RULES)
def test_the_table(sim, library, arch, kind, device):
    lw.init(arch=getattr(lw, arch))
    stream = sim.create_stream(device=device)
    x = library(VALUES, kind=kind, device=device, stream=stream)
    if kind == "pinned" and library is DlpackArray:
        sim.synchronize(stream)  # It has no way to reveal its stream.
    with warnings.catch_warnings(record=True) as caught, sim.counting() as counted:
        warnings.simplefilter("always")
        double(x)
    is_staged = RULES[arch, kind, device] != HERE
    assert [w.category for w in caught] == [lw.PerformanceWarning] * is_staged
    assert counted["bytes_to_host"] == VALUES.nbytes * is_staged
    if library is DlpackArray:
        lw.sync()  # It is ordered on entry only.
    assert_array_equal(x.numpy(), 2 * VALUES)


def test_another_gpus_memory_is_refused_before_anything_is_written(sim):
    out = VALUES.copy()
    with pytest.raises(ValueError, match=r"'x' of add_to.*on cuda:1, but kernels run on cuda:0"):
        add_to(out, DlpackArray(VALUES, device=1))
    assert_array_equal(out, VALUES)


def test_the_device_can_be_chosen(sim):
    lw.init(arch=lw.cuda, device=1)
    out = ndarray_of(VALUES)
    add_to(out, DlpackArray(VALUES, device=1))
    assert out.__dlpack_device__() == (2, 1)
    assert_array_equal(out.to_numpy(), 2 * VALUES)
    with pytest.raises(RuntimeError, match="no cuda:2: the driver finds 2 GPUs"):
        lw.init(arch=lw.cuda, device=2)
    assert out[0] == 2


def test_libraries_mix_in_one_call(cuda):
    on_gpu, on_host = ndarray_of(VALUES), VALUES.copy()
    add_to(on_gpu, on_host)
    add_to(on_host, on_gpu)
    assert_array_equal(on_host, 3 * VALUES)


def test_a_kernel_warns_once_before_copying_at_its_caller(sim):
    x = VALUES.copy()
    with sim.counting() as counted, pytest.raises(lw.PerformanceWarning):
        double(x)
    assert counted["bytes_to_device"] == counted["launches"] == 0
    with pytest.warns(lw.PerformanceWarning, match="argument 'x' of double") as caught:
        double(x)
        double(x)
        double(x.reshape(3, 4))
    assert [w.filename for w in caught] == [__file__]
    assert_array_equal(x, 8 * VALUES)


def test_only_what_may_be_written_goes_back(sim, away):
    put, get = away
    out, x = put(VALUES), put(np.arange(100, dtype=np.int32))
    with sim.counting() as counted:
        add_to(out, x)
    moved = sorted([counted["bytes_to_host"], counted["bytes_to_device"]])
    assert moved == [VALUES.nbytes, VALUES.nbytes + 400]
    assert_array_equal(get(out), VALUES + np.arange(12))


@pytest.mark.parametrize("step", [2, -2, 5, -5])
def test_strided_views_go_both_ways(away, step):
    put, get = away
    whole = put(np.arange(60, dtype=np.int32).reshape(3, 20))
    double(whole[1:, ::step].transpose())
    expected = np.arange(60).reshape(3, 20)
    expected[1:, ::step] *= 2
    assert_array_equal(get(whole), expected)


def test_the_staged_copy_of_a_gap_does_not_go_back(away):
    put, get = away
    lw.init(arch=lw.cfg.arch, check_out_of_bound=False)

    @lw.kernel
    def spill(x: Array):
        x[0, 0] = -1
        x[0, x.shape[1]] = -1  # In the gap between the rows.

    rows = put(VALUES.reshape(2, 6))
    spill(rows[:, :5])
    assert get(rows)[0].tolist() == [-1, 2, 3, 4, 5, 6]


def test_overlapping_arguments_still_overlap(away):
    put, get = away

    @lw.kernel
    def running_sum(out: Array, x: Array):
        lw.loop_config(serialize=True)
        for i in range(out.shape[0]):
            out[i] += x[i]

    x = put(VALUES)
    running_sum(x[1:], x[:-1])
    assert_array_equal(get(x), np.cumsum(VALUES))


def test_a_captured_array_is_staged_too(away):
    put, get = away
    source = put(VALUES)
    captured = lw.from_dlpack(source)

    @lw.kernel
    def negate():
        for i in captured:
            captured[i] = -captured[i]

    negate()
    assert_array_equal(get(source), -VALUES)


def test_a_failed_kernels_writes_go_back(away):
    put, get = away
    lw.init(arch=lw.cfg.arch, debug=True)

    @lw.kernel
    def fail(x: Array):
        x[0] = 9
        assert x[1] == 0, "not zero"

    x = put(VALUES)
    with pytest.raises(AssertionError, match="not zero"):
        fail(x)
    assert get(x)[0] == 9


def test_a_sparse_view_of_a_large_array_moves_only_its_elements(sim, away):
    put, get = away
    whole = put(np.ones((50, 1000), np.int32))
    with sim.counting() as counted:
        double(whole[:, 7])
    assert counted["bytes_to_host"] == counted["bytes_to_device"] == 200
    assert get(whole).sum() == 50_050
