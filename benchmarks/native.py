"""Time `lw.native` on plain NumPy programs, beside NumPy itself, Numba and docc."""

import contextlib
import pickle
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import measure
import table
from contenders.program_compilers import COMPILERS
from numpy_programs import PROGRAMS
from numpy_programs.program import TOLERANCES, complaint, outputs
from process import Contender, Failure

WORKER = Path(__file__).with_name("program_worker.py")
NAMES = tuple(COMPILERS)
NUMBAS = ("numba", "numba parallel")
TITLES = {"numpy": "NumPy", "docc": "docc"}
TURN_SECONDS = 0.05


def title(name):
    return TITLES.get(name, name.capitalize())


def compile_all(contender, programs):
    """Return the failure of each program that `contender` cannot compile."""
    failures = {}
    for name in programs:
        try:
            contender.request("compile", name)
        except Failure as failure:
            failures[name] = failure
    return failures


def time_program(program, contenders, scale, repeats):
    """Time a program on each contender whose first run leaves what NumPy's does."""

    def check(contender):
        contender.request("prepare", program.name, str(inputs_path), str(outputs_path))
        actual = pickle.loads(outputs_path.read_bytes())
        # Only Lanewise promises NumPy's types.
        if fault := complaint(actual, expected, exact_types=contender.name == "lanewise"):
            raise Failure("wrong", fault)
        return 0

    inputs = program.inputs(scale)
    expected = outputs(program.function, inputs)
    with tempfile.TemporaryDirectory() as folder:
        inputs_path, outputs_path = Path(folder, "inputs"), Path(folder, "outputs")
        inputs_path.write_bytes(pickle.dumps(inputs))
        results = measure.take_turns(contenders, 1, check)
    running = measure.survivors(contenders, results)
    return results | measure.take_turns(
        running, repeats, lambda c: c.request("measure", TURN_SECONDS)
    )


def overheads(contenders, options):
    """Return rows for `table.overheads`."""

    def growth(contender):
        contender.close()
        return contender.request("memory_growth")

    calls = measure.take_turns(contenders, options.repeats, lambda c: c.request("call_time"))
    rows = [("Warm call, three small arrays (µs)", 1e-6, calls)]
    if not options.quick:
        peaks = measure.take_turns(contenders, 1, growth)
        rows.append(("Memory for a 256 MiB result from 1 GiB (MiB)", 2**20, peaks))
    return rows


def programs_table(names, measured):
    rivals = {"NumPy": ["numpy"], "Numba": NUMBAS, "docc": ["docc"]}
    ratios = [
        {p: table.speedup(r, others) for p, r in measured.items()} for others in rivals.values()
    ]
    rows = [
        [
            program,
            *(table.cell(results[name], 1e-3) for name in names),
            *(table.times(column[program]) for column in ratios),
        ]
        for program, results in measured.items()
    ]
    known = [list(filter(None, column.values())) for column in ratios]
    blanks = [""] * len(names)
    for label, summary in (("Geometric mean", statistics.geometric_mean), ("Lowest", min)):
        rows.append([label, *blanks, *(f"{summary(c):.2f}x" if c else "n/a" for c in known)])
    rows.append(["Programs compared", *blanks, *(str(len(column)) for column in known)])
    header = ["Program (ms)", *map(title, names), *(f"vs {rival}" for rival in rivals)]
    bounds = ", ".join(f"{bound:.0e} for {dtype}" for dtype, bound in TOLERANCES.items())
    return (
        f"{table.markdown(header, rows)}\n\n"
        "vs: the other's time over Lanewise's, taking the better of Numba's two.\n"
        f"Tolerance, as a share of the largest expected value: {bounds}; integers exact."
    )


def version(contender):
    try:
        return f"{title(contender.name)} {contender.request('version')}"
    except Failure:
        return None


def run(options, announce):
    """Return the tables, and the (title, results) of their rows."""
    names = [name for name in NAMES if name.split()[0] in options.contenders]
    scale = "small" if options.quick else "full"
    with contextlib.ExitStack() as stack:
        contenders = []
        for name in names:
            python = sys.executable if name in ("lanewise", "numpy") else options.peers_python
            contender = Contender(name, python, options.threads, WORKER)
            contenders.append(stack.enter_context(contender))
        versions = [version(c) or f"{title(c.name)} unavailable" for c in contenders]

        announce("the NumPy programs, once compiled (about 15 minutes with empty caches)")
        with ThreadPoolExecutor(options.threads) as pool:
            failures = pool.map(lambda c: compile_all(c, options.programs), contenders)
            failures = dict(zip(names, failures))

        measured = {}
        for program in options.programs:
            announce(program)
            failed = {name: failures[name][program] for name in names if program in failures[name]}
            entrants = [c for c in contenders if c.name not in failed]
            measured[program] = failed | time_program(
                PROGRAMS[program], entrants, scale, options.repeats
            )
        announce("the overheads of lw.native")
        costs = overheads(contenders, options)

    parts = [", ".join(versions), programs_table(names, measured)]
    parts.append(table.overheads(names, costs, title))
    return "\n\n".join(parts), [*measured.items(), *((row[0], row[2]) for row in costs)]
