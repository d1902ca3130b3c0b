"""Refusals and Ctrl-C are prompt."""

import pytest
from runtime.excesses import EXCESSES

CAPPED = """
    import os, resource, time, warnings

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # It reserves addresses for every processor.
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
    import numpy as np
    import lanewise as lw

    warnings.simplefilter("ignore", lw.PerformanceWarning)
"""

TIMED = """
    begin = time.perf_counter()
    try:
        run(np.ones(40, np.float32))
    except (lw.LanewiseCompilationError, RecursionError) as error:
        print(time.perf_counter() - begin, error)
"""

RUNAWAY = """
    @lw.real_func
    def descend(n: int) -> int:
        return descend(n + 1) * 3 + n

    @lw.kernel
    def run(x: lw.types.ndarray()):
        for i in x:
            x[i] = descend(i)
"""

REFUSED = {name: excess[:2] for name, excess in EXCESSES.items()}
REFUSED["runaway recursion"] = RUNAWAY, "too deep for the stack"


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_takes_under_five_seconds_and_two_gigabytes(run, show, name):
    source, cause = REFUSED[name]
    seconds, message = run(CAPPED, source, TIMED).split(maxsplit=1)
    show(f"{name}: refused in {float(seconds):.2f} s")
    assert cause in message
    assert float(seconds) < 5


def test_ctrl_c_takes_under_a_second(run, show):
    output = run("""
        import endless

        print(*map(endless.interrupt_kernel, endless.CALLS), endless.interrupt_llvm(delay=2))
    """)
    slowest = max(map(float, output.split()))
    show(f"Ctrl-C: {slowest * 1000:.0f} ms at most")
    assert slowest < 1
