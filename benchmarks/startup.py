"""What a new process waits for: the compiler, or the disk cache.

Each function returns rows for `table.overheads`.
"""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import compare_examples
import numpy as np
import references
from measure import take_turns
from process import Failure
from sparse_grid import SIDES

HERE = Path(__file__).parent
# Quadrants needs minutes for the large simulator.
TIMEOUT_SECONDS = 1800
SAME_LANGUAGE = ("lanewise", "quadrants", "taichi")


def output_of(contender, script, *arguments, **variables):
    """Run a script to its end, and return the lines that it printed."""
    command = [contender.python, HERE / script, *map(str, arguments)]
    options = {"capture_output": True, "text": True, "timeout": TIMEOUT_SECONDS}
    try:
        result = subprocess.run(command, env=os.environ | variables, **options)
    except OSError as error:
        raise Failure("failed", f"cannot run {contender.python}: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise Failure("hung", f"no answer in {TIMEOUT_SECONDS} s") from error
    if result.returncode:
        last_words = (result.stderr or result.stdout).strip().splitlines()[-3:]
        raise Failure("failed", "\n".join(last_words))
    return result.stdout.splitlines()


def first_result(contenders, repeats):
    """Time a small program from its launch to its result, once a first run has filled the cache."""
    (expected,) = references.mandelbrot(width=64, height=32, max_steps=32)

    def sample(contender):
        kind = "lanewise" if contender.name in SAME_LANGUAGE else contender.name
        cache = str(Path(folder, contender.name))
        begin = time.time()
        script = f"first_result/{kind}_script.py"
        lines = output_of(contender, script, contender.name, cache, NUMBA_CACHE_DIR=cache)
        total, end = next(line.split()[1:] for line in lines if line.startswith("result"))
        if abs(int(total) / expected.sum() - 1) > 0.005:
            raise Failure("wrong", f"the sum is {total}, not {expected.sum()}")
        return float(end) - begin

    with tempfile.TemporaryDirectory() as folder:
        take_turns(contenders, 1, sample)
        results = take_turns(contenders, repeats, sample)
    return [("Start to first result, warm cache (s)", 1, results)]


def simulator(contenders, tenths):
    """Time the generated kernel's first call with an empty cache and with a full one, once each."""
    rows = []
    for flags, names in (([], ("lanewise", "quadrants")), (["--fastcache"], ("quadrants",))):
        cold, warm, memory = {}, {}, {}
        for contender in (c for c in contenders if c.name in names):
            name = contender.name
            with tempfile.TemporaryDirectory() as folder:
                arguments = ["--package", name, "--tenths", tenths, "--folder", folder, *flags]
                try:
                    first, second = (
                        json.loads(output_of(contender, "simulator.py", *arguments)[-1])
                        for _ in range(2)
                    )
                except Failure as failure:
                    cold[name] = warm[name] = memory[name] = failure
                    continue
            cold[name], warm[name] = first["seconds"], second["seconds"]
            memory[name] = first["megabytes"]
        title = "  with fastcache=True" if flags else f"Simulator of {500 * tenths:,} lines"
        if cold:
            rows.append((f"{title}: cold first call (s)", 1, cold))
            rows.append((f"{title}: warm first call (s)", 1, warm))
            rows.append((f"{title}: peak memory, cold (MB)", 1, memory))
    return rows


def examples(contenders, repeats):
    """Time each example's first run with no cache, at a size that leaves only compilation."""

    def sample(contender):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "results.npz")
            arguments = "--tiny", "--save", contender.name, example, path
            seconds = float(output_of(contender, "compare_examples.py", *arguments)[-1])
            with np.load(path) as results:
                if not all(np.isfinite(values).all() for values in results.values()):
                    raise Failure("wrong", "holds NaN or infinity")
        return seconds

    rows = []
    for example, comparison in compare_examples.COMPARISONS.items():
        entrants = [c for c in contenders if c.name in ("lanewise", *comparison.peers)]
        rows.append((f"Cold compile, {example} (s)", 1, take_turns(entrants, repeats, sample)))
    return rows


def sparse_results(contenders, argument):
    """Run the sparse MPM in a new process for each contender, and return a maker of columns."""
    results = {}
    for contender in (c for c in contenders if c.name in SAME_LANGUAGE):
        arguments = contender.name, contender.threads, argument
        try:
            result = json.loads(output_of(contender, "sparse_grid.py", *arguments)[-1])
        except Failure as failure:
            result = failure
        else:
            result = Failure("wrong", result["complaint"]) if result["complaint"] else result
        results[contender.name] = result
    return lambda key: {
        name: result if isinstance(result, Failure) else result[key]
        for name, result in results.items()
    }


def sparse_grid(contenders, radius):
    column = sparse_results(contenders, radius)
    title = f"Sparse MPM in 1024^3, radius {radius}"
    return [
        (f"{title}: step (ms)", 1e-3, column("seconds")),
        (f"{title}: cold first step (s)", 1, column("first")),
        (f"{title}: active blocks", 1, column("blocks")),
    ]


def sparse_memory(contenders):
    column = sparse_results(contenders, "memory")
    return [
        (f"Sparse MPM in 1024^3, {side**3:,} active blocks: memory (MiB)", 1, column(str(side)))
        for side in SIDES
    ]
