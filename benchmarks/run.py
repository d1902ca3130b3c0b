"""Time Lanewise beside Quadrants, Taichi, Numba and Warp, and `lw.native` beside NumPy and docc.

Each contender runs in its own process, and they take turns. A result that does not match NumPy
gets no time. The exit status is 1 if Lanewise has any failure.
"""

import argparse
import contextlib
import os
import platform
import re
import signal
import sys
from pathlib import Path

import exchange
import gradients
import measure
import native
import startup
import table
import workloads
from contenders import CONTENDERS
from process import Contender, Failure

QUICK_SCALE = 1 / 16
# Each sample of these overheads costs a new process.
MAX_COLD_REPEATS = 3
SELECTABLE = [w.name for w in workloads.KERNELS if not w.variant_of]
SELECTABLE += ["overheads", "simulator", "examples", "native", "gradients", "sparse"]
# These force a slow path on NumPy's BLAS.
UNWANTED_VARIABLES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def names_from(choices):
    def parse(text):
        names = text.split(",")
        if unknown := [name for name in names if name not in choices]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is none of {', '.join(choices)}")
        return [name for name in choices if name in names]

    return {
        "type": parse,
        "default": choices,
        "metavar": "A,B",
        "help": f"some of {', '.join(choices)}",
    }


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--peers-python", default=sys.executable, metavar="PATH", help="a Python with the peers")
    add("--only", **names_from(SELECTABLE))
    add("--contenders", **names_from([*CONTENDERS, "ispc", "numpy", "docc"]))
    add("--programs", **names_from(list(native.PROGRAMS)))
    add("--repeats", type=positive, default=7, metavar="N", help="timed turns for each contender")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), metavar="N")
    add("--quick", action="store_true", help="do a sixteenth of each workload")
    return parser.parse_args()


def processor():
    with contextlib.suppress(OSError):
        if found := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.machine()


def describe(contender):
    try:
        return f"{table.heading(contender.name)} {contender.request('version')}"
    except Failure:
        return f"{table.heading(contender.name)} unavailable"


def announce(activity):
    print(f"measuring {activity}", file=sys.stderr, flush=True)


def run_workloads(chosen, contenders, scale, repeats):
    measured = {}
    for workload in chosen:
        entrants = [c for c in contenders if not workload.only_for or c.name in workload.only_for]
        if entrants:
            announce(workload.name)
            measured[workload] = measure.warm_run(workload, entrants, scale, repeats)
    return measured


def run_overheads(contenders, repeats):
    calls = run_workloads(workloads.CALLS, contenders, 1, repeats)
    rows = [(w.title, 1e-6 * workloads.CALLS_PER_RUN, results) for w, results in calls.items()]
    repeats = min(repeats, MAX_COLD_REPEATS)
    announce("import")
    rows.append(("Import (s)", 1, measure.import_time(contenders, repeats)))
    for name, workload in (("Mandelbrot", workloads.MANDELBROT), ("MPM", workloads.MPM)):
        announce(f"cold compile of {workload.name}")
        results = measure.cold_compile(workload, contenders, repeats)
        rows.append((f"Cold compile, {name} (s)", 1, results))
    announce("start to first result")
    return rows + startup.first_result(contenders, repeats)


def run_compilations(contenders, options):
    rows = []
    if "simulator" in options.only:
        for tenths in (1,) if options.quick else (1, 10):
            announce(f"the simulator of {500 * tenths:,} lines")
            rows += startup.simulator(contenders, tenths)
    if "examples" in options.only:
        announce("cold compile of the examples")
        rows += startup.examples(contenders, min(options.repeats, MAX_COLD_REPEATS))
    if "sparse" in options.only:
        for radius in (6,) if options.quick else (8, 16):
            announce(f"the sparse MPM, with balls of radius {radius}")
            rows += startup.sparse_grid(contenders, radius)
    return rows


def main():
    options = parse_arguments()
    if any(name in os.environ for name in UNWANTED_VARIABLES):
        # NumPy has read them by now, so only a new process is rid of them.
        kept = {name: v for name, v in os.environ.items() if name not in UNWANTED_VARIABLES}
        os.execve(sys.executable, sys.orig_argv, kept)
    # A suspended worker cannot notice that the driver has gone, so the driver must unwind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))

    chosen = [w for w in workloads.KERNELS if (w.variant_of or w.name) in options.only]
    scale = QUICK_SCALE if options.quick else 1
    names = [name for name in options.contenders if name in CONTENDERS]
    with contextlib.ExitStack() as stack:
        contenders = []
        for name in names if options.only != ["native"] else ():
            python = sys.executable if name == "lanewise" else options.peers_python
            contenders.append(stack.enter_context(Contender(name, python, options.threads)))
        racing = list(contenders)
        if chosen and "ispc" in options.contenders:
            racing.append(stack.enter_context(Contender("ispc", sys.executable, options.threads)))
        versions = ", ".join(map(describe, racing))
        kernels = run_workloads(chosen, racing, scale, options.repeats)
        chosen = gradients.WORKLOADS if "gradients" in options.only else []
        backward = run_workloads(chosen, contenders, scale, options.repeats)
        memory = [
            gradients.memory_table(c, scale) for c in contenders if chosen and c.name == "lanewise"
        ]
        wanted = "overheads" in options.only
        overheads = run_overheads(contenders, options.repeats) if wanted else []
        overheads += run_compilations(contenders, options)
        if wanted:
            announce("the exchange of arrays")
            exchanges = exchange.table_from(options.peers_python, options.repeats)
    programs, program_rows = native.run(options, announce) if "native" in options.only else ("", [])

    print(f"\n{versions}" if versions else "")
    print(f"{processor()}, {options.threads} threads (Warp uses one), median of {options.repeats}")
    if options.quick:
        print("Quick run: kernels do a sixteenth of their work, and NumPy programs a tiny share.")
    if kernels:
        print(f"\n{table.kernels([c.name for c in racing], kernels)}")
    if backward:
        entrants = [name for name in names if name in chosen[0].only_for]
        print("", table.kernels(entrants, backward), "", *memory, sep="\n")
    if overheads:
        print(f"\n{table.overheads(names, overheads)}")
    if wanted:
        print(f"\n{exchanges}")
    if programs:
        print(f"\n{programs}")

    rows = [(w.name, results) for w, results in (kernels | backward).items()]
    rows += [(title, results) for title, _, results in overheads]
    rows += program_rows
    if explanations := table.failures(rows):
        print(f"\n{explanations}")
    return int(any(isinstance(results.get("lanewise"), Failure) for _, results in rows))


if __name__ == "__main__":
    sys.exit(main())
