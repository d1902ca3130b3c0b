"""Lanewise against itself: with no guard, with one thread, held to AVX2, and at many sizes."""

import measure
import table
import workloads
from contenders import PEERS

ONE_THREAD = "lanewise, 1 thread"
UNGUARDED = "lanewise, no guard"
AVX2 = "lanewise, AVX2"
SETTINGS = (UNGUARDED, ONE_THREAD, AVX2)
# A width below the processor's own also drops the wider instruction sets.
VARIABLES = {UNGUARDED: {"LANEWISE_CHECK_OUT_OF_BOUND": "0"}, AVX2: {"LANEWISE_SIMD_WIDTH": "8"}}

# The steps are finer where threads begin to pay.
SIZES = (10, 100, 1000, 3000, 10**4, 3 * 10**4, 10**5, 3 * 10**5, 10**6, 10**7)
# A workload of each kind, with its number of elements at full size. No estimate bounds the last.
SWEPT = {
    "saxpy": 32 * workloads.MEGA,
    "dot": 32 * workloads.MEGA,
    "histogram": 32 * workloads.MEGA,
    "black_scholes": 4 * workloads.MEGA,
    "spmv": 16.5 * workloads.MEGA,
}
TURN_SECONDS = 0.01


def guard_cost(results):
    return table.speedup(results, ["lanewise"], UNGUARDED)


def thread_gain(results):
    return table.speedup(results, [ONE_THREAD])


def avx2_speedup(results):
    return table.speedup(results, PEERS, AVX2)


def slowdown(results):
    return table.speedup(results, ["lanewise"], ONE_THREAD)


def tabulate_settings(measured):
    """Tabulate a dict from workload to results, among which are those of `SETTINGS`."""
    columns = {
        UNGUARDED: ("No guard", "Guard's cost", guard_cost),
        ONE_THREAD: ("1 thread", "Threads' gain", thread_gain),
        AVX2: ("AVX2", "Over the fastest peer", avx2_speedup),
    }
    rows = []
    singles = [(w.title, [results]) for w, results in measured.items() if not w.variant_of]
    for title, group in (*singles, *table.groups(measured)):
        only = group[0] if len(group) == 1 else {}
        row = [title, table.cell(only.get("lanewise"), 1e-3)]
        for name, (*_, ratio) in columns.items():
            row += table.cell(only.get(name), 1e-3), table.times(table.mean(map(ratio, group)))
        rows.append(row)
    titles = [title for *titles, _ in columns.values() for title in titles]
    return table.markdown(["Lanewise (ms)", "Default", *titles], rows)


def sweep_sizes(contenders, sizes, repeats):
    """Return a dict from (workload's name, size) to results."""
    by_name = {workload.name: workload for workload in workloads.KERNELS}
    return {
        (name, n): measure.warm_run(by_name[name], contenders, n / full, 3 * repeats, TURN_SECONDS)
        for name, full in SWEPT.items()
        for n in sizes
    }


def tabulate_sizes(swept):
    rows = []
    for n in sorted({n for _, n in swept}):
        row = [f"{n:,}"]
        for results in (swept[name, n] for name in SWEPT):
            row += table.cell(results["lanewise"], 1e-6), table.times(slowdown(results))
        rows.append(row)
    titles = [title for name in SWEPT for title in (f"{name} (us)", "Over 1 thread")]
    note = "Over 1 thread: the default's time over that with one thread. Lower is better."
    return f"{table.markdown(['Elements', *titles], rows)}\n\n{note}"
