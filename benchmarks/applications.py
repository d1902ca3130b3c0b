"""The ten classic programs as whole applications, beside Quadrants.

Quadrants 1.6.0 loses atomic additions when it has several threads, so it also runs on one, and that
run is the reference. Simulations are chaotic, so results are compared after the first stretch.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import table
from measure import survivors, take_turns
from process import Failure
from workloads import Tolerance

REFERENCE = "quadrants, 1 thread"
ENTRANTS = (REFERENCE, "quadrants", "lanewise")


@dataclass(frozen=True, eq=False)
class Application:
    """`sizes` are the arguments of its function in contenders/lanewise_applications.py."""

    name: str
    title: str
    tolerance: Tolerance
    sizes: dict


def application(name, title, error, outliers=0.0, **sizes):
    return Application(name, title.format(**sizes), Tolerance(error, outliers), sizes)


APPLICATIONS = [
    application("mpm_snow", "MPM snow, {cells}^3, {steps} steps", 1e-3, cells=48, steps=30),
    application(
        "stable_fluids", "Stable fluids, {size}^2, {steps} steps", 1e-4, size=256, steps=15
    ),
    application("position_based_fluid", "Particle fluid, {steps} steps", 2e-3, cells=48, steps=20),
    # The beam is stiff and slow, so the rounding of its positions shows in its velocities.
    application("fem_beam", "FEM beam, {steps} steps", 5e-2, rows=12, steps=600),
    application("cloth", "Cloth, {size}^2, {steps} steps", 2e-3, size=64, steps=200),
    application("multigrid_cg", "Multigrid CG, {size}^3", 1e-4, size=128, iterations=4),
    # At silhouettes, a rounding error can change a ray's whole fate.
    application(
        "path_tracer",
        "Path tracer, {samples} samples",
        1e-3,
        0.01,
        width=640,
        height=360,
        samples=2,
        spheres=200,
    ),
    application(
        "lattice_boltzmann", "Lattice Boltzmann, {steps} steps", 2e-4, height=96, steps=300
    ),
    application("marching_squares", "Marching squares, {size}^2", 1e-5, size=512, levels=6),
    application(
        "articulated_bodies",
        "Robots, {envs:,} of them, {steps} steps",
        1e-4,
        links=9,
        envs=1024,
        steps=50,
    ),
]


class Outcome(NamedTuple):
    """The time of each contender that ran to the end, and what went wrong with any."""

    times: dict
    faults: dict

    def checked(self):
        return self.times | self.faults

    def speedup(self, among):
        return table.speedup(among, ("quadrants", REFERENCE))


def measure(application, contenders, repeats):
    """Run the same stretches of an application on each contender, in turns."""
    results = {}

    def first_stretch(contender):
        seconds = contender.request("prepare", f"applications.{application.name}", inputs, outputs)
        with np.load(outputs) as stored:
            results[contender.name] = list(stored.values())
        return seconds

    with tempfile.TemporaryDirectory() as folder:
        inputs, outputs = (str(Path(folder, name)) for name in ("inputs.npz", "outputs.npz"))
        np.savez(inputs, **application.sizes)
        times = take_turns(contenders, 1, first_stretch)
    times |= take_turns(survivors(contenders, times), repeats, lambda c: c.request("measure", 0))
    faults = {name: time for name, time in times.items() if isinstance(time, Failure)}
    for name, arrays in results.items():
        if failure := check(application.tolerance, arrays, results.get(REFERENCE)):
            faults[name] = failure
    return Outcome(times, faults)


def check(tolerance, arrays, expected):
    if expected is None:
        return Failure("unchecked", "Quadrants on one thread gave no result to compare with")
    complaint = next(filter(None, map(tolerance.complaint, arrays, expected)), None)
    return Failure("wrong", complaint) if complaint else None


def speedups(outcomes):
    """Return each application's ratio to Quadrants' best time with a right result."""
    return {a.title: outcome.speedup(outcome.checked()) for a, outcome in outcomes.items()}


def tabulate(outcomes):
    def cell(outcome, name):
        text = table.cell(outcome.times.get(name), 1e-3)
        fault = outcome.faults.get(name)
        if fault is None or fault.label == text:
            return text
        return fault.label if name == "lanewise" else f"{fault.label} ({text})"

    def ratios(outcome):
        forgiven = outcome.times | {"lanewise": outcome.checked().get("lanewise")}
        return outcome.speedup(outcome.checked()), outcome.speedup(forgiven)

    rows = []
    for application, outcome in outcomes.items():
        times = [cell(outcome, name) for name in reversed(ENTRANTS)]
        figures = map(table.times, ratios(outcome))
        rows.append([application.title, *times, *figures, str(application.tolerance)])
    columns = zip(*map(ratios, outcomes.values()), strict=True)
    means = map(table.mean, columns)
    rows.append([f"Geometric mean ({len(outcomes)})", "", "", "", *map(table.times, means), ""])
    names = map(table.heading, reversed(ENTRANTS))
    header = ["Application (ms)", *names, "Ratio", "Right or wrong", "Tolerance"]
    notes = [
        "Ratio: Quadrants' best time with a right result, over Lanewise's.",
        "Right or wrong: the same, with its times for wrong results too.",
        "Tolerance: error against Quadrants on one thread, as a share of its largest value.",
    ]
    return "\n".join([table.markdown(header, rows), "", *notes])
