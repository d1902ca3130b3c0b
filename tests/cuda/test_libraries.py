"""PyTorch, CuPy and JAX on a real GPU. They cannot run on the stand-in driver."""

import os

import numpy as np
import pytest
from cuda_support import VALUES, add_to, double, ndarray_of
from numpy.testing import assert_array_equal

import lanewise as lw

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

pytestmark = [
    pytest.mark.skipif(os.environ.get("LANEWISE_TEST_GPU") != "1", reason="it needs a real GPU"),
    pytest.mark.usefixtures("cuda"),
]
# Long enough that a launch which did not wait for it would run first.
DELAY_CYCLES = 50_000_000


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture(scope="module")
def jax():
    return pytest.importorskip("jax")


def test_torch_shares_memory_both_ways(torch):
    t = torch.arange(12, device="cuda").reshape(3, 4)
    double(t.T[::2])
    assert t[0].tolist() == [0, 1, 4, 3]
    assert lw.from_dlpack(t).__cuda_array_interface__["data"][0] == t.data_ptr()

    x = ndarray_of(VALUES)
    for view in (x.to_torch(copy=False), torch.from_dlpack(x), torch.as_tensor(x, device="cuda")):
        view += 1
    assert_array_equal(x.to_numpy(), VALUES + 3)
    lw.reset()
    assert view[0].item() == 4


def test_torch_conversions(torch):
    x = lw.field(lw.f32, (3, 4), order="ji")
    x.from_torch(torch.arange(12, device="cuda").reshape(3, 4))
    assert (x.to_torch().device.type, x.to_torch("cuda").device.type) == ("cpu", "cuda")
    assert x.to_torch("cuda").flatten().tolist() == list(range(12))


def test_a_side_stream_of_torch_needs_no_synchronisation(torch):
    x, t = ndarray_of(VALUES), torch.zeros(12, dtype=torch.int32, device="cuda")
    add_to(t, x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(DELAY_CYCLES)
        t += 1
        add_to(x, t)
        result = x.to_torch(copy=False) * 10
        assert result.tolist() == (20 * VALUES + 10).tolist()


def test_torch_captures_launches_in_a_graph(torch):
    t = torch.ones(12, dtype=torch.int32, device="cuda")
    double(t)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        double(t)
    for _ in range(3):
        graph.replay()
    assert t.tolist() == [16] * 12


def test_pinned_tensors_are_staged_and_so_are_cuda_tensors_on_the_cpu(torch):
    pinned = torch.ones(12).pin_memory()
    double(pinned)
    lw.init(arch=lw.cpu)
    t = pinned.cuda()
    double(t[::2])
    assert t.tolist() == [4, 2] * 6


def test_cupy_shares_memory_both_ways(cupy):
    x = ndarray_of(VALUES)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a = cupy.asarray(VALUES) * 3
        add_to(x, a)
        assert_array_equal(cupy.from_dlpack(x).get(), 4 * VALUES)
        double(a, qd_stream=stream)
        assert_array_equal(a.get(), 6 * VALUES)
    cupy.asarray(x)[...] = 7
    assert x[0] == 7


def test_managed_memory_of_cupy_serves_both_back_ends(cupy):
    a = cupy.ndarray(12, np.int32, cupy.cuda.malloc_managed(VALUES.nbytes))
    a.set(VALUES)
    double(a)
    lw.init(arch=lw.cpu)
    double(a)
    assert_array_equal(a.get(), 4 * VALUES)


def test_jax_arrays_are_read_in_place_and_can_share_ours(jax):
    a = jax.device_put(VALUES, jax.devices("gpu")[0]) * 2
    x = ndarray_of(VALUES)
    add_to(x, a)
    assert_array_equal(jax.numpy.from_dlpack(x), 3 * VALUES)
    with pytest.raises(ValueError, match="read-only"):
        double(a)
