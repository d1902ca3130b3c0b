"""A failed allocation raises `MemoryError` and loses nothing, and machine code is freed."""

import gc
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw

PRELUDE = """
    import contextlib, resource

    @contextlib.contextmanager
    def with_room(mebibytes):
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        before = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20), before[1]))
        try:
            yield
        except MemoryError:
            print("MemoryError")
        finally:
            resource.setrlimit(resource.RLIMIT_AS, before)

    @lw.kernel
    def total(x: lw.types.ndarray()) -> float:
        result = 0.0
        for i in x:
            result += x[i]
        return result
"""


@pytest.mark.unsanitized
def test_every_kind_of_allocation_can_fail(run):
    output = run("""
        import copy, gc

        @lw.native
        def sort(n):
            return np.sort(np.ones(n))[0]

        def place():
            x = lw.field(float)
            lw.root.dense(lw.i, 2**28).place(x)
            x[0] = 1

        large = lw.ndarray(float, 2**26)
        large[5] = sort(3)
        buffers = lw._core.live_buffers()
        for attempt in (
            lambda: lw.field(float, 2**28)[0],
            lambda: lw.field(float, 2**24 + 2**22, needs_grad=True).grad[0],
            lambda: lw.Vector.ndarray(3, float, 2**28),
            lambda: lw.Struct.field({"a": int, "b": float}, shape=2**28).a[0],
            lambda: copy.deepcopy(large),
            large.to_numpy,
            lambda: sort(2**28),
            place,
        ):
            with with_room(128):
                attempt()
        gc.collect()
        print(lw._core.live_buffers() - buffers, total(large), lw.field(int, 3)[0])
    """)
    assert output.split() == ["MemoryError"] * 8 + ["0", "1.0", "0"]


@pytest.mark.unsanitized
def test_a_compile_with_no_memory_raises_and_can_be_repeated(run):
    output = run("""
        lw.init()
        x = np.ones(10**6, np.float32)
        for room in (4, 24):
            with with_room(room):
                total(x)
        print(total(x))
    """)
    assert output.split() == ["MemoryError", "MemoryError", "1000000.0"]


@pytest.mark.unsanitized
def test_a_loop_runs_when_no_worker_can_start(run):
    output = run("""
        lw.init(cpu_max_num_threads=16)
        x = np.ones(10**6, np.float32)
        total(x[:4])
        with with_room(2):
            print(total(x))
    """)
    assert output.split() == ["1000000.0"]


@pytest.mark.unsanitized
def test_endless_printing_ends(run):
    output = run("""
        import sys

        @lw.kernel
        def chatter():
            while True:
                print("la" * 5000)

        sys.stdout = None
        try:
            chatter()
        except MemoryError as error:
            print("256 MiB" in str(error), file=sys.__stdout__)
    """)
    assert output.split() == ["True"]


def machine_code_bytes():
    """Executable memory that belongs to no file."""
    total = 0
    for span, permissions, _, _, _, *name in map(
        str.split, Path("/proc/self/maps").read_text().splitlines()
    ):
        if "x" in permissions and not name:
            begin, end = (int(address, 16) for address in span.split("-"))
            total += end - begin
    return total


@pytest.mark.parametrize("dialect", ["kernel", "native"])
@pytest.mark.parametrize("ending", ["del", "reset"])
def test_machine_code_is_freed(dialect, ending):
    def make(step):
        @getattr(lw, dialect)
        def add(x: lw.types.ndarray()):
            x[0] += step

        return add

    gc.collect()
    before = machine_code_bytes()
    x = np.zeros(1, np.int32)
    functions = [make(step) for step in range(1, 6)]
    for k in range(5):
        functions[k](x)
    assert x[0] == 15
    assert machine_code_bytes() > before
    if ending == "del":
        del functions
        gc.collect()
    else:
        lw.reset()
    assert machine_code_bytes() == before
