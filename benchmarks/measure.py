"""The measurements. Each returns a dict from contender to seconds, or to a `Failure`."""

import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from process import TIMEOUT_SECONDS, Failure

# A turn holds many runs of a fast kernel, so that waking up after the others is not what is timed.
TURN_SECONDS = 0.1
# Inputs so small that a first run is all compilation.
COLD_SCALE = 1 / 256


class Problem:
    """A workload's inputs on disk, and the outputs that NumPy expects of them."""

    def __init__(self, workload, scale, folder):
        self.workload = workload
        self._inputs = Path(folder, "inputs.npz")
        self._outputs = Path(folder, "outputs.npz")
        inputs = workload.inputs(scale)
        np.savez(self._inputs, **inputs)
        self._expected = workload.reference(**inputs)

    def solve(self, contender):
        """Have `contender` run it once. Return the time taken, or raise `Failure`."""
        seconds = contender.request(
            "prepare", self.workload.name, str(self._inputs), str(self._outputs)
        )
        with np.load(self._outputs) as outputs:
            for actual, expected in zip(outputs.values(), self._expected, strict=True):
                if complaint := self.workload.tolerance.complaint(actual, expected):
                    raise Failure("wrong", complaint)
        return seconds


def take_turns(contenders, rounds, sample):
    """Call `sample` on each contender in turn, `rounds` times over, and take the medians."""
    samples = {contender: [] for contender in contenders}
    results = {}
    for _ in range(rounds):
        for contender in list(samples):
            try:
                samples[contender].append(sample(contender))
            except Failure as failure:
                results[contender.name] = failure
                del samples[contender]
    return results | {c.name: statistics.median(times) for c, times in samples.items()}


def survivors(contenders, results):
    return [c for c in contenders if not isinstance(results[c.name], Failure)]


def warm_run(workload, contenders, scale, repeats, turn=TURN_SECONDS):
    """Time a compiled workload, on each contender whose first run gives the right answer."""
    with tempfile.TemporaryDirectory() as folder:
        results = take_turns(contenders, 1, Problem(workload, scale, folder).solve)
    warm_up = 1
    for rounds in (warm_up, repeats):
        running = survivors(contenders, results)
        results |= take_turns(running, rounds, lambda c: c.request("measure", turn))
    return results


def cold_compile(workload, contenders, repeats):
    """Time a workload's first run in a new process with no cache, after import and set-up."""

    def sample(contender):
        contender.close()
        return problem.solve(contender)

    with tempfile.TemporaryDirectory() as folder:
        problem = Problem(workload, COLD_SCALE, folder)
        return take_turns(contenders, repeats, sample)


def import_time(contenders, repeats):
    """Time the import of each package in a new process, with NumPy's if it imports that."""

    def sample(contender):
        script = (
            "import time; begin = time.perf_counter(); "
            f"import {contender.name}; print(time.perf_counter() - begin)"
        )
        try:
            output = subprocess.check_output(
                [contender.python, "-c", script], stderr=subprocess.DEVNULL, timeout=TIMEOUT_SECONDS
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise Failure("failed", f"cannot import {contender.name}") from error
        return float(output.split()[-1])

    return take_turns(contenders, repeats, sample)
