"""Time Lanewise beside Quadrants, Taichi, Numba, Warp and ISPC, and `lw.native` beside NumPy.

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

import applications
import exchange
import genesis_steps
import gradients
import measure
import native
import ranks
import settings
import startup
import table
import targets
import workloads
from contenders import CONTENDERS, PEERS
from process import Contender, Failure

QUICK_SCALE = 1 / 16
# Each sample of these overheads costs a new process.
MAX_COLD_REPEATS = 3
ELEVEN = [w.name for w in workloads.KERNELS if not w.variant_of]
TEN = [a.name for a in applications.APPLICATIONS]
SELECTABLE = [*ELEVEN, "settings", "sizes", *TEN]
SELECTABLE += ["overheads", "simulator", "examples", "native", "gradients", "sparse"]
SELECTABLE += ["ranks", "genesis"]
GROUPS = {"workloads": ELEVEN, "applications": TEN}
# These force a slow path on NumPy's BLAS.
UNWANTED_VARIABLES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def names_from(choices, **groups):
    def parse(text):
        names = [name for word in text.split(",") for name in groups.get(word, [word])]
        if unknown := [name for name in names if name not in choices]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is none of {', '.join(choices)}")
        return [name for name in choices if name in names]

    return {
        "type": parse,
        "default": choices,
        "metavar": "A,B",
        "help": f"some of {', '.join([*groups, *choices])}",
    }


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--peers-python", default=sys.executable, metavar="PATH", help="a Python with the peers")
    add("--only", **names_from(SELECTABLE, **GROUPS))
    add("--contenders", **names_from([*CONTENDERS, "ispc", "numpy", "docc"]))
    add("--programs", **names_from(list(native.PROGRAMS)))
    add("--repeats", type=positive, default=7, metavar="N", help="timed turns for each contender")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), metavar="N")
    add("--quick", action="store_true", help="do a sixteenth of each workload")
    add("--chart", type=Path, metavar="PATH", help="an SVG file to draw the speedups in")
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
        announce("the memory of the sparse MPM")
        rows += startup.sparse_memory(contenders)
    return rows


class Session(contextlib.ExitStack):
    """Runs what the options select. The tables and the rows with failures gather as it goes."""

    def __init__(self, options):
        super().__init__()
        self.options = options
        self.scale = QUICK_SCALE if options.quick else 1
        self.names = [name for name in options.contenders if name in CONTENDERS]
        self.tables = []
        self.rows = []
        self._contenders = {}

    def contenders(self, names):
        """Return those of `names` whose package was asked for."""
        for name in names:
            package, _, setting = name.partition(", ")
            if name not in self._contenders and package in self.options.contenders:
                python = self.options.peers_python if package in PEERS else sys.executable
                threads = 1 if setting == "1 thread" else self.options.threads
                contender = Contender(
                    name, python, threads, variables=settings.VARIABLES.get(name, {})
                )
                self._contenders[name] = self.enter_context(contender)
        return [self._contenders[name] for name in names if name in self._contenders]

    def versions(self):
        return ", ".join(describe(c) for name, c in self._contenders.items() if "," not in name)

    def add(self, text, measured):
        self.tables.append(text)
        self.rows += [(subject.name, results) for subject, results in measured.items()]

    def kernels(self):
        chosen = [w for w in workloads.KERNELS if (w.variant_of or w.name) in self.options.only]
        if not chosen:
            return {}
        shown = self.contenders([*self.names, "ispc"])
        varied = self.contenders(settings.SETTINGS) if "settings" in self.options.only else []
        measured = run_workloads(chosen, shown + varied, self.scale, self.options.repeats)
        self.add(table.kernels([c.name for c in shown], measured), measured)
        if varied:
            self.tables.append(settings.tabulate_settings(measured))
        return measured

    def sizes(self):
        if "sizes" not in self.options.only or "lanewise" not in self.names:
            return {}
        announce("sizes")
        sizes = [n for n in settings.SIZES if n <= self.scale * settings.SIZES[-1]]
        pair = self.contenders(["lanewise", settings.ONE_THREAD])
        swept = settings.sweep_sizes(pair, sizes, self.options.repeats)
        self.tables.append(settings.tabulate_sizes(swept))
        self.rows += [(f"{name} of {n:,}", results) for (name, n), results in swept.items()]
        return swept

    def applications(self):
        outcomes = {}
        for application in applications.APPLICATIONS:
            if application.name in self.options.only and "quadrants" in self.names:
                announce(application.name)
                entrants = self.contenders(applications.ENTRANTS)
                outcomes[application] = applications.measure(
                    application, entrants, self.options.repeats
                )
        if outcomes:
            self.add(applications.tabulate(outcomes), {a: o.faults for a, o in outcomes.items()})
        return outcomes

    def gradients(self):
        if "gradients" not in self.options.only:
            return
        names = [name for name in self.names if name in gradients.WORKLOADS[0].only_for]
        entrants = self.contenders(names)
        measured = run_workloads(gradients.WORKLOADS, entrants, self.scale, self.options.repeats)
        self.add(table.kernels(names, measured), measured)
        self.tables += [
            gradients.memory_table(c, self.scale) for c in self.contenders(["lanewise"])
        ]

    def overheads(self):
        options = self.options
        if not {"overheads", "simulator", "examples", "sparse"} & set(options.only):
            return
        contenders = self.contenders(self.names)
        rows = run_overheads(contenders, options.repeats) if "overheads" in options.only else []
        rows += run_compilations(contenders, options)
        self.tables.append(table.overheads(self.names, rows))
        self.rows += [(title, results) for title, _, results in rows]
        if "overheads" in options.only:
            announce("the exchange of arrays")
            self.tables.append(exchange.table_from(options.peers_python, options.repeats))

    def programs(self):
        for name, part in (("native", native), ("ranks", ranks), ("genesis", genesis_steps)):
            if name in self.options.only:
                text, rows = part.run(self.options, announce)
                self.tables.append(text)
                self.rows += rows


def main():
    options = parse_arguments()
    if any(name in os.environ for name in UNWANTED_VARIABLES):
        # NumPy has read them by now, so only a new process is rid of them.
        kept = {name: v for name, v in os.environ.items() if name not in UNWANTED_VARIABLES}
        os.execve(sys.executable, sys.orig_argv, kept)
    # A suspended worker cannot notice that the driver has gone, so the driver must unwind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))

    with Session(options) as session:
        kernels, swept, outcomes = session.kernels(), session.sizes(), session.applications()
        session.gradients()
        session.overheads()
        versions = session.versions()
    session.programs()

    machine = f"{processor()}, {options.threads} threads (Warp uses one)"
    print(f"\n{versions}" if versions else "")
    print(f"{machine}, median of {options.repeats}")
    if options.quick:
        print("Quick run: kernels do a sixteenth of their work, and NumPy programs a tiny share.")
    verdicts = "" if options.quick else targets.tabulate(kernels, outcomes, swept)
    for text in filter(None, [*session.tables, verdicts, table.failures(session.rows)]):
        print(f"\n{text}")
    if options.chart:
        import chart  # Nothing else needs Matplotlib.

        chart.save(options.chart, kernels, outcomes, machine)
    ours = [r for _, row in session.rows for name, r in row.items() if name.startswith("lanewise")]
    return int(any(isinstance(result, Failure) for result in ours))


if __name__ == "__main__":
    sys.exit(main())
