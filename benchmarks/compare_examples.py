"""Run the examples' sources under Lanewise and under Quadrants, and compare the results.

Errors are shares of the largest value that Quadrants gives. The simulations are chaotic, so they
are compared early, before rounding errors have grown. The exit status is 1 if any result differs.
"""

import argparse
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import contenders
import numpy as np
import table
from workloads import Tolerance

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"

# For each example: its function, the arguments, and a tolerance for each result. In the fractal
# and at the renderer's silhouettes, a rounding error can change a ray's or an orbit's whole fate.
COMPARISONS = {
    "fractal": ("render", (320, 200), {"image": Tolerance(5e-2, outliers=0.02)}),
    "nbody": (
        "simulate",
        (2000, 40, 320, 200),
        {"position": Tolerance(1e-4), "velocity": Tolerance(1e-3), "image": Tolerance(2e-3)},
    ),
    "sdf_renderer": ("render", (320, 180), {"image": Tolerance(5e-3, outliers=0.01)}),
    "mpm_fluid": (
        "simulate",
        (48, 15, 320, 192),
        {"position": Tolerance(1e-4), "velocity": Tolerance(1e-3), "image": Tolerance(2e-3)},
    ),
}


def save_results(package, path):
    """Run every example in this process, with `package` standing as Lanewise."""
    contenders.pose_as_lanewise(package)
    lw = sys.modules["lanewise"]
    sys.path.insert(0, str(EXAMPLES))
    # With more threads, Quadrants 1.6.0 loses some atomic additions.
    options = {"cpu_max_num_threads": 1} if package == "quadrants" else {}
    results = {}
    for example, (function, arguments, tolerances) in COMPARISONS.items():
        lw.init(arch=lw.cpu, **options)
        values = getattr(importlib.import_module(example), function)(*arguments)
        values = values if isinstance(values, tuple) else (values,)
        results |= {f"{example} {name}": v for name, v in zip(tolerances, values, strict=True)}
    np.savez(path, **results)


def results_under(package, python):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.npz")
        try:
            command = [python, __file__, "--save", package, path]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"The examples did not run under {package}: {error}")
        with np.load(path) as results:
            return dict(results)


def report(ours, theirs):
    """Print how far apart two sets of results are, and return whether all are within tolerance."""
    rows = []
    for example, (_, _, tolerances) in COMPARISONS.items():
        for name, tolerance in tolerances.items():
            key = f"{example} {name}"
            errors = tolerance.errors(ours[key], theirs[key])
            figures = [f"{np.median(errors):.1e}", f"{errors.max():.1e}"]
            within = f"{np.mean(errors <= tolerance.error):.2%}"
            verdict = tolerance.complaint(ours[key], theirs[key]) or "agrees"
            rows.append([key, *figures, str(tolerance), within, verdict])
    header = ["Result", "Median error", "Largest error", "Tolerance", "Within it", "Verdict"]
    print(table.markdown(header, rows))
    return all(row[-1] == "agrees" for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--peers-python", default=sys.executable, metavar="PATH", help="a Python with Quadrants")
    add("--save", nargs=2, metavar=("PACKAGE", "PATH"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.save:
        save_results(*options.save)
        return 0
    ours = results_under("lanewise", sys.executable)
    theirs = results_under("quadrants", options.peers_python)
    return 0 if report(ours, theirs) else 1


if __name__ == "__main__":
    sys.exit(main())
