"""Time examples/sparse_mpm.py: `sparse_grid.py PACKAGE THREADS RADIUS`. It prints JSON last.

With `memory` for the radius, it spreads the same particles over more and more blocks, and gives how
far the process's resident size has risen since they all lay in one. That leaves out the particles
and the compiler.
"""

import importlib
import json
import re
import statistics
import sys
import time
from pathlib import Path

import contenders
import numpy as np
from workloads import Tolerance

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
TOLERANCE = Tolerance(1e-3)
CHECKED_STEPS, TIMED_STEPS = 2, 15
# Of the cubes of blocks that are made active.
SIDES = (16, 32, 64)


def numpy_velocity(example, position, velocity, steps):
    """Return the particles' velocities after some steps, worked out on a dense box around them."""
    x, v = (a.astype(np.float32).astype(np.float64) for a in (position, velocity))
    x -= np.floor(x.min(axis=0)) - 2 - steps
    shape = x.max(axis=0).astype(int) + 4 + steps
    eye = np.eye(3)
    C, F = np.zeros((len(x), 3, 3)), eye
    for _ in range(steps):
        first = (x - 0.5).astype(int)
        f = x - first
        w = [0.5 * (1.5 - f) ** 2, 0.75 - (f - 1) ** 2, 0.5 * (f - 0.5) ** 2]
        stencil = [
            (np.ravel_multi_index((first + o).T, shape), w[i][:, 0] * w[j][:, 1] * w[k][:, 2], o)
            for o in np.ndindex(3, 3, 3)
            for i, j, k in [o]
        ]
        F = (eye + C) @ F
        swelling = np.log(np.linalg.det(F))[:, None, None]
        affine = C - 4 * example.STIFFNESS * (F @ F.swapaxes(1, 2) + (swelling - 1) * eye)
        grid = np.zeros((4, shape.prod()))
        for node, weight, o in stencil:
            for row, share in zip(grid, (*(v + np.einsum("pij,pj->pi", affine, o - f)).T, 1)):
                row += np.bincount(node, weight * share, len(row))
        speeds = (grid[:3] / np.maximum(grid[3], 1e-20)).T - (0, example.GRAVITY, 0)
        v, C = 0, 0
        for node, weight, o in stencil:
            share = weight[:, None] * speeds[node]
            v, C = v + share, C + 4 * share[:, :, None] * (o - f)[:, None]
        x += v
    return v


def scene(example, radius):
    """Return the example's balls with some spin and strain, so that every term has an effect."""
    position, velocity = example.throw(radius)
    return position, velocity + 0.05 * np.sin(0.5 * position[:, ::-1])


def resident_megabytes():
    return int(re.search(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def load_example(package, threads):
    contenders.pose_as_lanewise(package)
    lw = sys.modules["lanewise"]
    sys.path.insert(0, str(EXAMPLES))
    example = importlib.import_module("sparse_mpm")
    lw.init(arch=lw.cpu, offline_cache=False, cpu_max_num_threads=threads)
    return lw, example


def measure_memory(example):
    """Return the megabytes that the grid takes, by the side of its cube of active blocks."""
    numbers = np.arange(SIDES[-1] ** 3)

    def centres(side):
        blocks = np.column_stack(np.unravel_index(numbers % side**3, (side,) * 3))
        return (example.CELLS / 2 + (blocks + 0.5) * example.BLOCK).astype(np.float32)

    layouts = [centres(side) for side in (1, *SIDES)]
    jelly = example.Jelly(layouts[0], np.zeros_like(layouts[0]))
    blocks, sizes = [], []
    for position in layouts:
        jelly.position.from_numpy(position)
        jelly.step()
        blocks.append(jelly.count_blocks())
        sizes.append(resident_megabytes())
    is_right = blocks[1:] == [side**3 for side in SIDES]
    added = {side: size - sizes[0] for side, size in zip(SIDES, sizes[1:])}
    return {**added, "complaint": None if is_right else f"{blocks} blocks are active"}


def measure_time(lw, example, radius):
    start = scene(example, radius)
    jelly = example.Jelly(*start)
    times = []
    for step in range(1, CHECKED_STEPS + TIMED_STEPS + 1):
        begin = time.perf_counter()
        jelly.step()
        lw.sync()
        times.append(time.perf_counter() - begin)
        if step == CHECKED_STEPS:
            velocity = jelly.velocity.to_numpy()
    expected = numpy_velocity(example, *start, CHECKED_STEPS)
    return {
        "particles": len(velocity),
        "blocks": jelly.count_blocks(),
        "first": times[0],
        "seconds": statistics.median(times[CHECKED_STEPS:]),
        "complaint": TOLERANCE.complaint(velocity, expected),
    }


if __name__ == "__main__":
    package, threads, radius = sys.argv[1:]
    lw, example = load_example(package, int(threads))
    is_timed = radius != "memory"
    result = measure_time(lw, example, int(radius)) if is_timed else measure_memory(example)
    print(json.dumps(result))
