"""Run the examples' sources under Lanewise and under Quadrants, and compare the results.

Errors are shares of the largest value that Quadrants gives. The simulations are chaotic, so they
are compared early, before rounding errors have grown. The exit status is 1 if any result differs.
"""

import argparse
import importlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import contenders
import numpy as np
import table
from workloads import Tolerance

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


class Comparison(NamedTuple):
    """How to run an example.

    Attributes:
        sizes: The arguments of its function.
        tiny: Arguments that compile every kernel, and leave next to nothing to run.
        errors: For each result, a `Tolerance` or just its error.
        peers: Those that can run it.
    """

    sizes: tuple
    tiny: tuple
    errors: dict
    function: str = "simulate"
    peers: tuple = ("quadrants", "taichi")


def motion(velocity, **others):
    return {"position": 1e-4, "velocity": velocity, **others}


# In the fractal and at silhouettes, a rounding error can change an orbit's or a ray's whole fate.
COMPARISONS = {
    "fractal": Comparison((320, 200), (8, 8), {"image": Tolerance(5e-2, 0.02)}, "render"),
    "nbody": Comparison((2000, 40, 320, 200), (16, 1, 8, 8), motion(1e-3, image=2e-3)),
    "sdf_renderer": Comparison((320, 180), (8, 8), {"image": Tolerance(5e-3, 0.01)}, "render"),
    "mpm_fluid": Comparison((48, 15, 320, 192), (12, 1, 10, 6), motion(1e-3, image=2e-3)),
    "mpm_snow": Comparison((24, 120), (16, 1), motion(5e-3, packing=5e-3)),
    "stable_fluids": Comparison((64, 30), (8, 1), {"velocity": 1e-4, "image": 1e-4}),
    "position_based_fluid": Comparison((16, 15), (4, 1), motion(2e-3)),
    # The beam is stiff and slow, so the rounding of its positions shows in its velocities.
    "fem_beam": Comparison((4, 500), (1, 1), motion(2e-2)),
    "cloth": Comparison((24, 200), (4, 1), motion(2e-3)),
    "multigrid_cg": Comparison((16, 6), (16, 1), {"potential": 1e-5, "residuals": 1e-5}),
    "path_tracer": Comparison((128, 72, 4, 60), (8, 8, 1, 4), {"image": Tolerance(1e-3, 0.01)}),
    "lattice_boltzmann": Comparison((24, 300), (8, 1), {"density": 1e-4, "velocity": 2e-4}),
    "marching_squares": Comparison((64, 3), (8, 1), {"position": 1e-5}),
    "articulated_bodies": Comparison(
        (5, 19, 200), (3, 2, 1), {"angle": 1e-4, "speed": 1e-4}, peers=("quadrants",)
    ),
}


def save_results(package, example, path, tiny):
    """Run an example in this process with no cache, and with `package` standing as Lanewise."""
    contenders.pose_as_lanewise(package)
    lw = sys.modules["lanewise"]
    sys.path[:0] = str(EXAMPLES), str(EXAMPLES / "classic")
    # With more threads, Quadrants 1.6.0 loses some atomic additions.
    options = {"cpu_max_num_threads": 1} if package == "quadrants" else {}
    comparison = COMPARISONS[example]
    function = getattr(importlib.import_module(example), comparison.function)
    lw.init(arch=lw.cpu, offline_cache=False, **options)
    begin = time.perf_counter()
    values = function(*(comparison.tiny if tiny else comparison.sizes))
    print(time.perf_counter() - begin)
    if not isinstance(values, dict):
        values = values if isinstance(values, tuple) else (values,)
        values = dict(zip(comparison.errors, values, strict=True))
    np.savez(path, **values)


def results_under(package, python, example):
    """Return an example's results, or None after saying why there are none."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.npz")
        try:
            command = [python, __file__, "--save", package, example, path]
            subprocess.run(command, check=True, capture_output=True, text=True)
        except OSError as error:
            sys.exit(f"cannot run {python}: {error.strerror}")
        except subprocess.CalledProcessError as error:
            print(f"{example} did not run under {package}:\n{error.stderr}", file=sys.stderr)
            return None
        with np.load(path) as results:
            return dict(results)


def rows_of(example, ours, theirs):
    """Yield how far apart each of an example's results are."""
    for name, error in COMPARISONS[example].errors.items():
        tolerance = error if isinstance(error, Tolerance) else Tolerance(error)
        if ours is None or theirs is None:
            figures, verdict = ["", "", ""], "did not run"
        elif ours[name].shape != theirs[name].shape:
            figures, verdict = ["", "", ""], tolerance.complaint(ours[name], theirs[name])
        else:
            errors = tolerance.errors(ours[name], theirs[name])
            within = f"{np.mean(errors <= tolerance.error):.2%}"
            figures = [f"{np.median(errors):.1e}", f"{errors.max():.1e}", within]
            verdict = tolerance.complaint(ours[name], theirs[name]) or "agrees"
        yield [f"{example} {name}", str(tolerance), *figures, verdict]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("examples", nargs="*", help=f"some of {', '.join(COMPARISONS)}")
    add("--peers-python", default=sys.executable, metavar="PATH", help="a Python with Quadrants")
    add("--save", nargs=3, metavar=("PACKAGE", "EXAMPLE", "PATH"), help=argparse.SUPPRESS)
    add("--tiny", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.save:
        save_results(*options.save, options.tiny)
        return 0
    if unknown := [name for name in options.examples if name not in COMPARISONS]:
        parser.error(f"there is no example {unknown[0]}")
    rows = []
    for example in options.examples or COMPARISONS:
        ours = results_under("lanewise", sys.executable, example)
        rows += rows_of(example, ours, results_under("quadrants", options.peers_python, example))
    header = ["Result", "Tolerance", "Median error", "Largest error", "Within it", "Verdict"]
    print(table.markdown(header, rows))
    return 0 if all(row[-1] == "agrees" for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
