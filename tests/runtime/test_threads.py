"""The thread pool, Python's threads, signals, forks and exits."""

import concurrent.futures

import numpy as np
import pytest

import lanewise as lw


@lw.kernel
def total(x: lw.types.ndarray()) -> float:
    result = 0.0
    for i in x:
        result += x[i]
    return result


# Programs that could hang or crash run in a process of their own.
PRELUDE = """
    import os, signal, threading, time, warnings

    # Sets flags[0], and ends when flags[1] is set.
    @lw.kernel
    def wait(flags: lw.types.ndarray()):
        lw.atomic_add(flags[0], 1)
        while lw.atomic_add(flags[1], 0) == 0:
            pass

    @lw.kernel
    def count(flags: lw.types.ndarray(), n: int):
        for i, j in lw.ndrange(n, n):
            flags[(i ^ j) & 1] += 1

    def when_started(flags, action):
        def watch():
            while flags[0] == 0:
                time.sleep(0.001)
            action()
        threading.Thread(target=watch).start()

    def interrupt():
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    flags = np.zeros(2, np.int32)
"""


def test_sums_are_accurate_and_independent_of_the_thread_count():
    x = np.random.default_rng(0).random(3_000_001, np.float32)
    sums = set()
    for threads in (2, 3, 8):
        lw.init(cpu_max_num_threads=threads)
        sums |= {total(x) for _ in range(3)}
    assert len(sums) == 1
    assert sums.pop() == pytest.approx(x.sum(dtype=np.float64), rel=1e-5)


@pytest.mark.parametrize("options", [{"cpu_max_num_threads": 1}, {"deterministic": True}], ids=str)
def test_one_thread_keeps_iterations_in_order(options):
    @lw.kernel
    def number(counter: lw.types.ndarray(), out: lw.types.ndarray()):
        for i, j in out:
            out[i, j] = lw.atomic_add(counter[0], 1)

    lw.init(**options)
    out = np.zeros((300, 700), np.int32)
    number(np.zeros(1, np.int32), out)
    assert (out.ravel() == np.arange(out.size)).all()


def test_python_threads_compile_and_launch_at_once():
    def work(k):
        x = np.full(20_000 * (k % 7), k % 3, (np.float32, np.float16, np.int32)[k % 3])
        return total(x) == x.sum(dtype=np.float64)

    lw.init(cpu_max_num_threads=3)
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(200)))
    assert total._specialization_count() == 3


def test_a_long_kernel_lets_python_run(run):
    assert run("when_started(flags, lambda: flags.fill(1)); wait(flags); print('done')") == "done\n"


def test_a_reset_leaves_a_running_kernel_its_memory(run):
    output = run("""
        @lw.kernel
        def wait_then_store(flags: lw.types.ndarray()) -> int:
            lw.atomic_add(flags[0], 1)
            while lw.atomic_add(flags[1], 0) == 0:
                pass
            for i in big:
                big[i] = i
            return big[5]

        big = lw.field(int, 2**20)
        when_started(flags, lambda: (lw.reset(), flags.fill(1)))
        print(wait_then_store(flags), lw._core.live_buffers())
    """)
    assert output == "5 0\n"


@pytest.mark.parametrize("call", ["wait(flags)", "count(flags, 2**30)"])
def test_ctrl_c_interrupts_and_the_next_call_works(run, call):
    output = run(f"""
        for attempt in range(2):
            flags.fill(0)
            when_started(flags, interrupt)
            try:
                {call}
            except KeyboardInterrupt:
                print("interrupted")
            signal.signal(signal.SIGINT, signal.default_int_handler)
        flags.fill(0)
        count(flags, 100)
        print(flags.sum())
    """)
    assert output == "interrupted\ninterrupted\n10000\n"


def test_an_applications_own_handler_lets_the_kernel_finish(run):
    output = run("""
        count(flags, 1000)
        flags.fill(0)
        signal.signal(signal.SIGINT, lambda *_: print("handled"))
        when_started(flags, lambda: (interrupt(), time.sleep(0.05), flags.fill(1)))
        wait(flags)
        print(flags[1])
    """)
    assert output == "handled\n1\n"


def test_a_forked_child_runs_and_compiles(run):
    output = run("""
        warnings.simplefilter("ignore", DeprecationWarning)
        lw.init(cpu_max_num_threads=3)
        count(flags, 500)
        if os.fork() == 0:
            count(flags, 500)
            count(np.zeros(2, np.int64), 500)
            print(flags.sum(), len(os.listdir("/proc/self/task")), flush=True)
            os._exit(0)
        print(os.wait()[1], flags.sum())
    """)
    assert output == "500000 3\n0 250000\n"


def test_exit_is_quiet_with_objects_alive_and_threads_running(run):
    output = run(
        """
        def forever():
            while True:
                count(flags, 300)

        x = lw.Vector.field(2, float, 4)
        element = x[0]
        threading.Thread(target=forever, daemon=True).start()
        while flags[0] == 0:
            time.sleep(0.001)
        print("leaving")
        raise SystemExit(3)
        """,
        status=3,
    )
    assert output == "leaving\n"


def test_ctrl_c_abandons_a_compile(run):
    output = run("""
        @lw.kernel
        def long(x: lw.types.ndarray()):
            for i in x:
                for k in lw.static(range(150)):
                    x[i] = lw.sin(x[i] + k)

        def interrupt_the_compile():
            while long._specialization_count() == 0:
                time.sleep(0.001)
            interrupt()

        lw.init(offline_cache=False, unrolling_limit=0)
        threading.Thread(target=interrupt_the_compile).start()
        try:
            long(np.zeros(8, np.float32))
        except KeyboardInterrupt:
            print("interrupted", lw._core.compile_count())
        count(flags, 10)
        print(flags.sum())
    """)
    assert output == "interrupted 0\n100\n"


def test_a_loop_that_was_brief_may_turn_long():
    lw.init(arch=lw.cpu, cpu_max_num_threads=2)

    @lw.kernel
    def tally(lengths: lw.types.NDArray[lw.i32, 1], counts: lw.types.NDArray[lw.i32, 1]):
        for i in lengths:
            for k in range(lengths[i]):
                counts[k % 7] += 1

    for size, length in [(20, 7)] * 30 + [(5000, 70)] + [(20, 7)] * 30 + [(20, 70_000)]:
        counts = np.zeros(7, np.int32)
        tally(np.full(size, length, np.int32), counts)
        assert list(counts) == [size * length // 7] * 7
