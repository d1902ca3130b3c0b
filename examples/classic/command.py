"""The command line of the programs here, each of which has a function `simulate`."""

import argparse
import inspect
import sys
import time
from pathlib import Path

import numpy as np

import lanewise as lw

sys.path.append(str(Path(__file__).resolve().parents[1]))

from options import positive
from picture import save_png


def run(simulate):
    """Call `simulate`, whose parameters are the options, and describe the arrays it returns."""
    parser = argparse.ArgumentParser(
        description=simulate.__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    for name, parameter in inspect.signature(simulate).parameters.items():
        parser.add_argument(f"--{name}", type=positive, default=parameter.default, help="a count")
    parser.add_argument("--output", type=Path, help="a .npz for the results, or a .png")
    sizes = vars(parser.parse_args())
    output = sizes.pop("output")

    lw.init(arch=lw.cpu)
    begin = time.perf_counter()
    try:
        results = simulate(**sizes)
    except ValueError as error:
        parser.error(str(error))
    print(f"{time.perf_counter() - begin:.2f} s, with compilation")
    for name, values in results.items():
        print(f"{name}: shape {values.shape}, from {values.min():.4g} to {values.max():.4g}")

    if output and output.suffix == ".png":
        save_png(output, results["image"] if "image" in results else plot(results["position"]))
    elif output:
        output.parent.mkdir(parents=True, exist_ok=True)
        np.savez(output, **results)


def plot(points, size=512):
    """Return a picture of points in the unit square or cube, seen from the front."""
    x, y = points.reshape(-1, points.shape[-1]).T[:2]
    counts, _, _ = np.histogram2d(1 - y, x, bins=size // 2, range=[(0, 1), (0, 1)])
    return np.kron(1 - 0.3**counts, np.ones((2, 2)))[..., None] * (0.8, 0.9, 1.0)


def upright(field):
    """Turn an array indexed by x and y into an image, whose top row is first."""
    return np.swapaxes(field, 0, 1)[::-1]
