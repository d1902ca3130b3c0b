"""The interpreter, on the PTX that nvcc makes of known_answers.cu."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from . import driver
from .arrays import Array

NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
# nvcc crashes with ASan preloaded.
pytestmark = [pytest.mark.skipif(not NVCC, reason="needs nvcc"), pytest.mark.unsanitized]


@pytest.fixture(scope="module", params=["sm_75", "sm_90"])
def run(request, tmp_path_factory):
    """Runs a kernel on NumPy arrays, in place."""
    source = Path(__file__).with_name("known_answers.cu")
    output = tmp_path_factory.mktemp("nvcc") / "known_answers.ptx"
    subprocess.run([NVCC, "-ptx", f"-arch={request.param}", source, "-o", output], check=True)
    module = driver.load_module(output.read_text())

    def run(name, *arguments, **shape):
        copies = [Array(a) if isinstance(a, np.ndarray) else np.int32(a) for a in arguments]
        driver.launch(module, name, *copies, **shape)
        driver.synchronize()
        for original, copy in zip(arguments, copies):
            if isinstance(copy, Array):
                original[...] = copy.numpy()

    return run


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_libdevice(run, dtype):
    rng = np.random.default_rng(0)
    x = (rng.normal(size=512) * 10 ** rng.uniform(-5, 15, 512)).astype(dtype)
    out = np.zeros((512, 12), dtype)
    run(f"functions_{dtype}", x, out, grid=4, block=128)
    a, b = x.astype(float), abs(x.astype(float))
    expected = [np.sin(a), np.cos(a), np.tan(a), np.arctan(a), np.tanh(a), np.log(b), np.sqrt(b)]
    expected += [np.cbrt(a), np.exp(np.sin(a)), np.floor(a), b**1.5, np.fmod(a, 3)]
    assert_allclose(out.T, expected, rtol=4 * np.finfo(dtype).eps)


def test_integers(run):
    rng = np.random.default_rng(0)
    x, y = rng.integers(-(2**31), 2**31, (2, 99), np.int32) >> rng.integers(24, size=(2, 99))
    out = np.zeros((99, 12), np.int32)
    run("integers", x.astype(np.int32), y.astype(np.int32), out, block=99)
    for a, b, row in zip(x.tolist(), y.tolist(), out):
        u, n = a % 2**32, b % 32
        expected = [int(a / b), a - b * int(a / b), a * b >> 32, a >> n, u.bit_count()]
        expected += [32 - u.bit_length(), int(f"{u:032b}"[::-1], 2)]
        expected += [int.from_bytes(u.to_bytes(4, "big"), "little"), min(a, b)]
        expected += [(a + 2**15) % 2**16 - 2**15, int(a / 7), u << n | u >> (32 - n)]
        assert row.view(np.uint32).tolist() == [value % 2**32 for value in expected]


def test_halves(run):
    x, y = np.random.default_rng(0).integers(2**16, size=(2, 4096, 2), dtype="u2").view("f2")
    out = np.zeros((4096, 2, 2), np.float16)
    run("halves", x, y, out, grid=16, block=256)
    with np.errstate(all="ignore"):
        assert_array_equal(out, np.stack([x + y, x * y], axis=1))


@pytest.mark.parametrize("barrier", [True, False])
def test_shared_memory_needs_its_barrier(run, barrier):
    data = np.arange(300, dtype=np.int32).reshape(3, 100)
    expected = data[:, ::-1].copy()
    run("reverse", data, barrier, grid=3, block=100, shared=400)
    assert np.array_equal(data, expected) == barrier


def test_shared_memory_has_bounds(run):
    with pytest.raises(driver.CudaError, match="offset 396 of 396 shared bytes"):
        run("reverse", np.zeros(100, np.int32), 1, block=100, shared=396)


def test_warps(run):
    x = np.random.default_rng(0).integers(9, size=(3, 32), dtype=np.int32)
    out, lane = np.zeros((3, 32, 6), np.int32), np.arange(32)
    run("warps", x, out, block=96)
    expected = [x.cumsum(1), x[:, lane ^ 1], x[:, lane // 8 * 8 + 3], (x & 1).sum(1)[:, None]]
    expected += [(x[:, None] == x[..., None]).sum(2), (x & 1).sum()]
    assert_array_equal(out, np.stack(np.broadcast_arrays(*expected), axis=2))


def test_atomics_and_a_lock(run):
    totals, real, half = np.zeros(4, np.int32), np.zeros(1, np.float32), np.zeros(2, np.float16)
    run("count", totals, real, half, grid=3, block=100)
    assert [*totals, *real, *half] == [300, 299, 0, 300, 150, 300, 0]


@pytest.mark.parametrize(("grid", "stride"), [(1, 1), (1, 32), (2, 64)])
def test_missing_atomic_loses_updates_between_lanes_warps_and_blocks(run, grid, stride):
    total = np.zeros(1, np.int32)
    run("count_racily", total, stride, grid=grid, block=64)
    assert 0 < total[0] < grid * 64 // stride


def test_resident_blocks_can_wait_for_each_other(run):
    flag = np.zeros(1, np.int32)
    run("wait_for_last_block", flag, grid=4, block=32)
    assert flag[0] == 1


def test_calls_tables_and_local_arrays(run):
    out = np.full(12, 15, np.int32)
    run("calls", out, block=12)
    called = [0, 2, 1, 6, 3, 10, 8, 14, 21, 18, 55, 22]
    assert_array_equal(out, called + np.tile([2, 3, 5, 7], 3) + (15 - np.arange(12)) ** 2)


def test_printf_and_assert(run, capfd):
    run("speak", 7)
    assert capfd.readouterr().out == "7% of 1.50 1099511627776\n"
    with pytest.raises(driver.CudaError, match=r"CUDA_ERROR_ASSERT.*n < 10"):
        run("speak", 10)
