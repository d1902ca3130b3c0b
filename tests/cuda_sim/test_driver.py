"""The stand-in catches the mistakes that it exists for, and lets correct programs through."""

import contextlib
import ctypes
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from . import driver
from .arrays import Array, DlpackArray, InterfaceArray, LegacyDlpackArray
from .driver import LEGACY_STREAM, PER_THREAD_STREAM, CudaError
from .support import COPY, launch, ptx

HERE = Path(__file__).parent
INCLUDE = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parents[1] / "include"


def handed_over(first, second, order=False):
    """Whether a kernel on one stream sees what an earlier copy on another has written."""
    source, target = Array(np.int32(0)), Array(np.int32(0), stream=second)
    driver.synchronize()
    driver.upload(source.address, np.int32(7), first)
    if order:
        driver.order(first, second)
    launch(COPY, source, target, stream=second)
    driver.synchronize()
    return target.numpy() == 7


def test_missing_event_wait_gives_a_wrong_answer():
    first, second = driver.create_stream(), driver.create_stream()
    assert handed_over(first, second, order=True)
    assert not handed_over(first, second)
    with driver.skipping_waits(1):
        assert not handed_over(first, second, order=True)
        assert handed_over(first, second, order=True)


def test_legacy_stream_orders_itself_with_blocking_streams_only():
    blocking, independent = driver.create_stream(blocking=True), driver.create_stream()
    for other, ordered in [(blocking, True), (PER_THREAD_STREAM, True), (independent, False)]:
        assert handed_over(LEGACY_STREAM, other) == handed_over(other, LEGACY_STREAM) == ordered
    assert not handed_over(blocking, PER_THREAD_STREAM)


@pytest.mark.parametrize(("kind", "status"), [("device", -signal.SIGSEGV), ("managed", 0)])
@pytest.mark.unsanitized  # It crashes on purpose.
def test_host_read_of_device_memory_crashes(kind, status):
    script = (
        "import ctypes, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        f"from cuda_sim import driver; ctypes.string_at(driver.allocate(4, {kind!r}), 4)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=HERE.parent).returncode == status


def test_use_after_free_is_a_sticky_error():
    address = driver.allocate(4)
    driver.free(address)
    launch(COPY, address, address)
    with pytest.raises(CudaError, match="ILLEGAL_ADDRESS: use after free"):
        driver.synchronize()
    with pytest.raises(CudaError, match="ILLEGAL_ADDRESS"):
        driver.allocate(4)
    assert "kernel k, block 0,0,0, thread 0, PTX line 12" in driver.last_fault()
    driver.clear_fault()
    with pytest.raises(CudaError, match="freed twice"):
        driver.free(address)


@pytest.mark.parametrize("omitted", [None, "use before", "use after free"])
def test_pooled_memory_is_valid_only_in_stream_order(omitted):
    owner, user = driver.create_stream(), driver.create_stream()
    with driver.context():
        address = driver.get("cuMemAllocAsync", 4, owner)
        if omitted != "use before":
            driver.order(owner, user)
        launch(COPY, address, address, stream=user)
        if omitted != "use after free":
            driver.order(user, owner)
        driver.call("cuMemFreeAsync", address, owner)
    with pytest.raises(CudaError, match=omitted) if omitted else contextlib.nullcontext():
        driver.synchronize()


def test_fresh_memory_holds_garbage_and_runs_out():
    address = driver.allocate(64)
    assert driver.download(address, 64, np.uint8).all()
    driver.free(address)
    with driver.configured(memory_size=1000), pytest.raises(CudaError, match="OUT_OF_MEMORY"):
        driver.allocate(1001)


def test_contexts_are_checked():
    with ThreadPoolExecutor() as pool, pytest.raises(CudaError, match="INVALID_CONTEXT"):
        pool.submit(driver.get, "cuMemAlloc_v2", 4).result()
    with pytest.raises(CudaError, match="another context"):
        launch("", stream=driver.create_stream(device=1))
    remote = Array(np.int32(0), device=1)
    launch(COPY, remote, remote)
    with pytest.raises(CudaError, match="memory of device 1"):
        driver.synchronize()


@pytest.mark.parametrize(
    "shape", [{"block": (33, 32)}, {"grid": 0}, {"grid": (1, 65536)}, {"shared": 49153}]
)
def test_launch_limits(shape):
    with pytest.raises(CudaError, match="INVALID_VALUE"):
        launch("", **shape)


def test_polling_makes_progress_and_a_kernel_sees_the_host_write():
    stream, address = driver.create_stream(), driver.allocate(8, "pinned")
    words = (ctypes.c_int32 * 2).from_address(address)
    words[:] = 0, 0
    spin = "st.b32 [%a], 1; l: ld.volatile.b32 %r0, [%a+4]; setp.eq.b32 %p0, %r0, 0; @%p0 bra l;"
    launch(spin, address, stream=stream)
    started = []
    for _ in range(5):
        with pytest.raises(CudaError, match="NOT_READY"):
            driver.call("cuStreamQuery", stream)
        started.append(words[0])
    assert (started[0], started[-1]) == (0, 1)
    words[1] = 1
    driver.call("cuStreamQuery", stream)
    driver.free(address, "pinned")


def test_host_function_runs_in_order_and_may_not_call_the_driver():
    stream, results = driver.create_stream(), []
    function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(
        lambda _: results.append(driver.load().cuInit(0))
    )
    driver.call("cuLaunchHostFunc", stream, function, None)
    assert results == []
    driver.synchronize(stream)
    assert results == [800]


def test_capture_forbids_waiting():
    stream = driver.create_stream()
    with driver.capturing(stream), pytest.raises(CudaError, match="CAPTURE_UNSUPPORTED"):
        driver.synchronize(stream)


def test_threads_share_the_driver():
    def round_trip(n):
        source, target = (Array(np.int32(v), stream=PER_THREAD_STREAM) for v in (n, -1))
        launch(COPY, source, target, stream=PER_THREAD_STREAM)
        return target.numpy()

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(round_trip, range(100))), range(100))


def test_counters():
    data = Array(np.zeros(3, np.int32))
    module = driver.load_module(ptx(COPY))
    with driver.counting() as change:
        data.assign(1)
        driver.launch(module, "k", data, data)
        data[:2].numpy()
    expected = {"launches": 1, "host_waits": 1, "bytes_to_device": 12, "bytes_to_host": 8}
    assert {name: change[name] for name in expected} == expected


@pytest.mark.parametrize("library", [DlpackArray, LegacyDlpackArray, InterfaceArray])
def test_foreign_arrays_share_memory_and_order_streams(library):
    data = np.arange(12.0).reshape(3, 4)
    first, second = driver.create_stream(), driver.create_stream()
    source = library(data, stream=first)
    address, view = source.address, library.view_of(source[::-1, 1:].transpose(), second)
    del source
    assert_array_equal(view.numpy(), data[::-1, 1:].T)
    del view
    driver.synchronize()
    with pytest.raises(CudaError, match="does not know this pointer"):
        driver.locate(address)
    with driver.skipping_waits():
        assert (library.view_of(library(data, stream=first), second).numpy() != data).all()


def test_numpy_reads_our_capsules_and_an_unused_one_lets_go():
    array = DlpackArray(np.arange(6).reshape(2, 3), kind="pinned")
    driver.synchronize()
    assert np.from_dlpack(array[:, ::2]).tolist() == [[0, 2], [3, 5]]
    address, capsule = array.address, array.__dlpack__()
    del array
    assert driver.locate(address) == ("pinned", 0)
    del capsule
    with pytest.raises(CudaError, match="does not know this pointer"):
        driver.locate(address)


@pytest.mark.skipif(not (INCLUDE / "cuda.h").exists(), reason="needs cuda.h")
def test_abi_is_that_of_cuda_h():
    # Each entry point must redeclare one of cuda.h, under its versioned name.
    api = "".join(path.read_text() for path in HERE.glob("api/*.cpp"))
    entries = re.findall(r"CUDA_SIM_API (CUresult cu(?!Sim|EventElapsedTime\()\w+\([^)]*\))", api)
    names = [re.search(r"cu[A-Z]\w+", entry)[0] for entry in entries]
    assert len(entries) > 70
    header = (HERE / "abi.h").read_text()
    constants = re.findall(r"(CU_\w+) = (\w+),", header)
    constants += re.findall(r"ERROR\((\w+), (\d+)", (HERE / "errors.def").read_text())
    structs = re.findall(r"struct (\w+) (\{.*?\});", header, re.DOTALL)
    lines = ["#include <cuda.h>", "#include <cstddef>"]
    lines += [f"#ifdef {name}\n#error {name} lacks its version\n#endif" for name in names]
    lines += [f'extern "C" {entry} {{ return CUDA_SUCCESS; }}' for entry in entries]
    lines += [f"static_assert({name} == {value});" for name, value in constants]
    for name, body in structs:
        lines.append(
            f"struct Our{name} {body}; static_assert(sizeof(Our{name}) == sizeof({name}));"
        )
        for field in re.findall(r"(\w+)(?:\[\d+\])?;", body):
            lines.append(
                f"static_assert(offsetof(Our{name}, {field}) == offsetof({name}, {field}));"
            )
    options = ["-std=c++20", "-fsyntax-only", "-Werror=missing-declarations", "-I", INCLUDE]
    result = subprocess.run(
        ["c++", *options, "-xc++", "-"], input="\n".join(lines), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
