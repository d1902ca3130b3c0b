"""Genesis, unmodified, stepping a quadruped in many environments on Lanewise and on Quadrants.

The two take turns of ten steps. Genesis holds both to one thread. Run as a script, this is one of
their processes, in the environment that `make compat` uses.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import table
import targets
import worker
from process import Contender, Failure

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tools"))
from compat import genesis_scene  # noqa: E402

PYTHON = ROOT / ".venv-compat/bin/python"
NAMES = ["lanewise", "quadrants"]
# For each number of environments, the least speedup that will do.
GOALS = {1: 1, 1024: 2}
# With an empty cache, Quadrants compiles for minutes.
TIMEOUT_SECONDS = 900


class Server:
    def __init__(self, contender):
        if contender == "lanewise":
            import lanewise.compat

            lanewise.compat.install()
        self.gs = genesis_scene.start("ndarray")  # Genesis's default.

    def build(self, environments):
        self.simulation = genesis_scene.Simulation(self.gs, "robot", environments)

    def advance(self):
        self.simulation.advance()

    def save(self, path):
        self.simulation.save(path)


def judge(outcomes):
    """Turn what each contender saved into its time for a step, if Lanewise's states are right."""
    results = {
        name: outcome if isinstance(outcome, Failure) else float(outcome["seconds_step"])
        for name, outcome in outcomes.items()
    }
    if any(isinstance(result, Failure) for result in results.values()):
        return results
    errors = genesis_scene.errors_of(outcomes["lanewise"], outcomes["quadrants"])
    if not genesis_scene.are_tolerable(errors):
        found = ", ".join(f"{name} by {error:.0e}" for name, error in errors.items())
        results["lanewise"] = Failure("wrong", f"the states differ from Quadrants': {found}")
    return results


def measure(contenders, environments, samples):
    outcomes = {}

    def ask(contender, *request):
        if contender.name not in outcomes:
            try:
                contender.request(*request)
            except Failure as failure:
                outcomes[contender.name] = failure

    for request in [("build", environments), *[("advance",)] * samples]:
        for contender in contenders:
            ask(contender, *request)
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/states.npz"
        for contender in contenders:
            ask(contender, "save", path)
            if contender.name not in outcomes:
                with np.load(path) as saved:
                    outcomes[contender.name] = dict(saved)
    return judge(outcomes)


def tabulate(measured):
    rows = []
    for environments, results in measured.items():
        ratio = table.speedup(results, ["quadrants"])
        title, *verdict = targets.at_least(GOALS[environments], f"{environments:,}", ratio)
        rows.append([title, *(table.cell(results[name], 1e-3) for name in NAMES), *verdict])
    header = ["Genesis step (ms), by environments", *map(table.heading, NAMES)]
    return table.markdown([*header, "Goal", "Ratio", "Verdict"], rows)


def run(options, announce):
    """Return the table, and the rows of results, for run.py."""
    if not set(NAMES) <= set(options.contenders):
        return "", []
    ours, theirs = (Contender(name, PYTHON, 1, __file__, timeout=TIMEOUT_SECONDS) for name in NAMES)
    measured = {}
    with ours, theirs:
        for environments in GOALS:
            announce(f"Genesis with {environments:,} of its environments")
            samples = 2 if options.quick else genesis_scene.SAMPLES
            measured[environments] = measure([ours, theirs], environments, samples)
    return tabulate(measured), [(f"Genesis, {n:,}", results) for n, results in measured.items()]


if __name__ == "__main__":
    worker.serve(Server(sys.argv[1]))
