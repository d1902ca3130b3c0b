"""Time Lanewise on a GPU beside hand-written CUDA C++ (through CuPy) and PyTorch.

All data stays on the device. Each contender runs in its own process, and they take turns. A result
that does not match NumPy gets no time. The exit status is 1 if Lanewise has any failure.
"""

import argparse
import contextlib
import signal
import statistics
import sys
import tempfile
from pathlib import Path

import measure
import table
import workloads
from process import Contender, Failure
from run import announce, names_from, positive

TITLES = {"lanewise_cuda": "Lanewise", "cupy": "CUDA C++", "torch": "PyTorch"}
OURS, *RIVALS = TITLES
WORKLOADS = [w for w in workloads.KERNELS if not w.variant_of]
TARGET = 1.2
TINY_SCALE = 1 / 256


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", **names_from([w.name for w in WORKLOADS]))
    add("--repeats", type=positive, default=5, metavar="N", help="timed turns for each contender")
    add("--output", type=Path, metavar="FILE", help="write the table here too")
    add("--simulated", action="store_true", help="only check Lanewise's answers, at tiny sizes")
    return parser.parse_args()


def ratio(results, rival):
    """Return Lanewise's time over the rival's, or None if either is missing."""
    return table.speedup(results, [OURS], ours=rival)


def mean_ratio(rows, rival):
    ratios = [ratio(results, rival) for results in rows]
    return "n/a" if None in ratios else f"{table.figure(statistics.geometric_mean(ratios))}x"


def verdict(results):
    behind = ratio(results, "cupy")
    return "unverified" if behind is None else "met" if behind <= TARGET else "missed"


def times_table(measured):
    """Tabulate a dict from workload to each contender's seconds or failure."""
    rows = [
        [
            workload.title,
            *(table.cell(results[name], 1e-6) for name in TITLES),
            *(mean_ratio([results], rival) for rival in RIVALS),
            verdict(results),
            str(workload.tolerance),
        ]
        for workload, results in measured.items()
    ]
    means = [mean_ratio(measured.values(), rival) for rival in RIVALS]
    rows.append([f"Geometric mean ({len(rows)})", *[""] * len(TITLES), *means, "", ""])
    ratios = [f"Over {TITLES[rival]}" for rival in RIVALS]
    header = ["Workload (us)", *TITLES.values(), *ratios, f"Within {TARGET}x", "Tolerance"]
    return f"{table.markdown(header, rows)}\n\nOver: Lanewise's time over the other's."


def answers_table(checked):
    rows = [
        [w.name, getattr(results[OURS], "label", "right"), str(w.tolerance)]
        for w, results in checked.items()
    ]
    return table.markdown(["Workload (simulated, tiny)", "Answer", "Tolerance"], rows)


def check(workload, contenders):
    with tempfile.TemporaryDirectory() as folder:
        return measure.take_turns(
            contenders, 1, measure.Problem(workload, TINY_SCALE, folder).solve
        )


def ask(contender, question):
    try:
        return contender.request(question)
    except Failure:
        return f"({question} unknown)"


def describe(contenders, repeats):
    versions = ", ".join(f"{c.name} {ask(c, 'version')}" for c in contenders)
    return f"{versions}\n{ask(contenders[1], 'card')}, CUDA events, median of {repeats}"


def report(heading, measured, options):
    tabulate = answers_table if options.simulated else times_table
    failures = table.failures([(w.name, results) for w, results in measured.items()])
    text = "\n\n".join(filter(None, [heading, measured and tabulate(measured), failures]))
    print(text)
    if options.output:
        options.output.write_text(f"{text}\n")


def main():
    options = parse_arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    measured = {}
    with contextlib.ExitStack() as stack:
        names = [OURS] if options.simulated else TITLES
        contenders = [stack.enter_context(Contender(name, sys.executable, 1)) for name in names]
        heading = "Simulated." if options.simulated else describe(contenders, options.repeats)
        try:
            for workload in (w for w in WORKLOADS if w.name in options.only):
                announce(workload.name)
                if options.simulated:
                    measured[workload] = check(workload, contenders)
                else:
                    measured[workload] = measure.warm_run(workload, contenders, 1, options.repeats)
                # After a fault, CUDA refuses all further work in a process.
                for contender in contenders:
                    if isinstance(measured[workload][contender.name], Failure):
                        contender.close()
        finally:  # A run that is cut short still shows what it has.
            report(heading, measured, options)
    return int(any(isinstance(results[OURS], Failure) for results in measured.values()))


if __name__ == "__main__":
    sys.exit(main())
