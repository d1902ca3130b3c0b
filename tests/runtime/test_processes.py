"""Lanewise in a busy process: Ctrl-C anywhere, racing threads, forks, and other compilers."""

import ctypes.util
from pathlib import Path

import pytest

PRELUDE = f"""
    import os, sys, threading, time, warnings

    sys.path.append({str(Path(__file__).parent)!r})
    warnings.simplefilter("ignore", DeprecationWarning)  # Of a fork with threads.

    @lw.kernel
    def total(x: lw.types.ndarray(), factor: lw.template()) -> lw.i64:
        result = lw.i64(0)
        for i in x:
            result += x[i] * factor
        return result

    ONES = np.ones(200_000, np.int32)

    def is_right(factor):
        return total(ONES, factor) == ONES.size * factor
"""


@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_ends_every_kind_of_loop(run, threads):
    output = run(f"""
        import endless

        lw.init(cpu_max_num_threads={threads})
        for kernel in endless.CALLS:
            endless.interrupt_kernel(kernel)
            print(is_right(2))
    """)
    assert output == "True\n" * 7


def test_a_process_can_exit_while_llvm_finishes_an_abandoned_compile(run):
    output = run(
        """
        import endless

        endless.interrupt_llvm(delay=0.4)
        print(is_right(2), lw._core.compile_count())
        raise SystemExit(4)
        """,
        status=4,
    )
    assert output == "True 1\n"


def test_exit_is_quiet_while_daemon_threads_compile(run):
    output = run(
        """
        def forever(first):
            for factor in range(first, 10**6, 2):
                is_right(factor)

        for first in (2, 3):
            threading.Thread(target=forever, args=[first], daemon=True).start()
        while lw._core.compile_count() < 3:
            time.sleep(0.001)
        raise SystemExit(5)
        """,
        status=5,
    )
    assert output == ""


def test_lanewise_works_in_exit_handlers_and_finalisers(run):
    output = run("""
        import atexit

        class Last:
            def __del__(self, write=os.write, total=total, ones=ONES):
                write(1, b"%d\\n" % total(ones, 2))

        last = Last()
        is_right(2)
        atexit.register(lambda: print(is_right(3), flush=True))
    """)
    assert output == "True\n400000\n"


def test_threads_may_use_the_whole_api_while_another_resets(run):
    output = run("""
        from concurrent.futures import ThreadPoolExecutor

        @lw.kernel
        def fill(x: lw.template(), value: int):
            for i in x:
                x[i] = value

        @lw.native
        def norm(x):
            return np.sqrt(x @ x)

        def use_fields():
            x = lw.field(int, 50_000)
            fill(x, 7)
            return (x.to_numpy() == 7).all()

        def use_placement():
            builder, x = lw.FieldsBuilder(), lw.field(int)
            builder.dense(lw.i, 64).place(x)
            builder.finalize()
            x[3] = 4
            return x[3] == 4

        def restart():
            lw.init(cpu_max_num_threads=3)
            time.sleep(0.05)
            return True

        def work(k):
            uses = [use_fields, use_placement, lambda: is_right(2), lambda: norm(np.ones(64)) == 8]
            try:
                return restart() if k % 101 == 100 else uses[k % 4]()
            except RuntimeError as error:
                return "lw.reset" in str(error) or error

        sys.setswitchinterval(1e-5)
        with ThreadPoolExecutor(4) as pool:
            print(set(map(str, pool.map(work, range(600)))))
    """)
    assert output == "{'True'}\n"


def test_threads_may_parse_a_function_at_once(run):
    output = run("""
        from concurrent.futures import ThreadPoolExecutor

        @lw.native
        def norm(x):
            return np.sqrt(x @ x + np.abs(x).max())

        def work(_):
            barrier.wait()
            return float(norm(np.ones(15))), is_right(2)

        sys.setswitchinterval(1e-6)
        barrier = threading.Barrier(4)
        with ThreadPoolExecutor(4) as pool:
            print(*set(pool.map(work, range(4))))
    """)
    assert output == "(4.0, True)\n"


def test_a_fork_is_safe_whatever_other_threads_are_doing(run):
    output = run("""
        import itertools

        @lw.native
        def square(a):
            return (a @ a)[0, 0]

        def repeat(action):
            results = map(action, itertools.count(9))
            threading.Thread(target=all, args=[results], daemon=True).start()

        lw.init(cpu_max_num_threads=3)
        matrix = np.ones((150, 150))
        is_right(2), square(matrix)
        repeat(is_right)
        repeat(lambda _: is_right(2) and square(matrix))
        for _ in range(6):
            time.sleep(0.01)
            if os.fork() == 0:
                works = is_right(2) and is_right(3) and square(matrix) == 150
                lw.init()
                os._exit(0 if works and is_right(4) else 1)
            print(os.wait()[1], flush=True)
    """)
    assert output == "0\n" * 6


def test_data_loader_workers_run_and_compile_kernels(run):
    output = run("""
        import torch

        class Sums(torch.utils.data.Dataset):
            def __len__(self):
                return 4

            def __getitem__(self, k):
                return total(torch.ones(100_000, dtype=torch.int32), k + 2) + offset[k]

        warnings.simplefilter("ignore", UserWarning)  # On a machine with one processor.
        offset = lw.field(int, 4)
        offset[3] = 1
        assert is_right(2) and torch.ones(10**6).sum() == 10**6
        loader = torch.utils.data.DataLoader(
            Sums(), batch_size=2, num_workers=2, multiprocessing_context="fork"
        )
        print(torch.cat(list(loader)).tolist(), is_right(2))
    """)
    assert output == "[200000, 300000, 400000, 500001] True\n"


@pytest.mark.parametrize("is_first", [True, False], ids=["before", "after"])
def test_a_shared_llvm_may_be_loaded_globally_as_mesa_does(tmp_path, run, is_first):
    library = next(filter(None, map(ctypes.util.find_library, ["LLVM", "LLVM-22"])), None)
    if library is None:
        pytest.skip("this machine has no shared LLVM")
    load = f"import ctypes; llvm = ctypes.CDLL({library!r}, ctypes.RTLD_GLOBAL)"
    output = run(f"""
        if {is_first} and len(sys.argv) == 1:
            again = {load!r} + "; import runpy; runpy.run_path(%r)" % __file__
            os.execv(sys.executable, [sys.executable, "-c", again, "loaded"])
        before = is_right(2)
        {load}
        llvm.LLVMInitializeNVPTXTargetInfo()
        llvm.LLVMShutdown()
        print(before, is_right(3))
    """)
    assert output == "True True\n"


def test_the_pool_follows_the_affinity_and_sleeps_when_idle(run):
    output = run("""
        from pathlib import Path

        def workers():
            stats = [path.read_text().split() for path in Path("/proc/self/task").glob("*/stat")]
            return [state for _, name, state, *_ in stats if name == "(lanewise)"]

        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, [min(allowed)])
        lw.init()
        print(is_right(2), workers())
        os.sched_setaffinity(0, allowed)
        lw.init(cpu_max_num_threads=3)
        print(total(ONES[:10], 2), workers())
        is_right(2)
        while workers() != ["S", "S"]:
            time.sleep(0.01)
    """)
    assert output == "True []\n20 []\n"
