"""What it costs to share arrays, beside what else does the same: `exchange.py REPEATS`.

These times are tens of nanoseconds apart, so both sides of each row take turns in one process. It
needs Lanewise, PyTorch, Numba and Quadrants.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np
import table

PACKAGE = Path(__file__).resolve().parents[1] / "python"
LARGE = 64 * 2**20  # Floats in 256 MB.
TURNS_PER_REPEAT = 5

# The title, Lanewise's statement, the other side's name and statement, and the runs in a turn.
CALL = "kernel(2.0, {0}x, {0}y, {0}out)"
NUMBA = ("serial Numba", "jitted(2.0, x, y, out)", 20_000)
ROWS = [
    ("Warm call, NumPy arrays", CALL.format(""), *NUMBA),
    ("Warm call, torch tensors", CALL.format("torch_"), *NUMBA),
    *(
        (
            f"to_torch(copy=False), {kind} of {size}",
            f"our_{kind}_{name}.to_torch(copy=False)",
            "Quadrants",
            f"their_{kind}_{name}.to_torch(copy=False)",
            5_000,
        )
        for kind in ("field", "ndarray")
        for name, size in (("small", "64 B"), ("large", "256 MB"))
    ),
    ("to_numpy() of 256 MB", "our_field_large.to_numpy()", "ndarray.copy()", "large.copy()", 1),
    ("Reading x[i]", "our_field_small[3]", "NumPy", "x[3]", 50_000),
]


def prepare():
    """Return the names that the statements use, having checked that they give right answers."""
    import numba
    import quadrants as qd
    import torch

    import lanewise as lw

    lw.init(arch=lw.cpu)
    qd.init(arch=qd.cpu, offline_cache=False)
    floats = lw.types.ndarray(lw.f32, 1)

    @lw.kernel
    def kernel(a: lw.f32, x: floats, y: floats, out: floats):
        for i in x:
            out[i] = a * x[i] + y[i]

    @numba.njit(fastmath=True)
    def jitted(a, x, y, out):
        for i in range(len(x)):
            out[i] = np.float32(a) * x[i] + y[i]

    x, y, out = (np.arange(16, dtype=np.float32) * scale for scale in (1, 3, 0))
    names = {"kernel": kernel, "jitted": jitted, "x": x, "y": y, "out": out}
    names |= {f"torch_{name}": torch.tensor(names[name]) for name in ("x", "y", "out")}
    for statement in (CALL.format(""), CALL.format("torch_"), NUMBA[1]):
        result = names["torch_out" if "torch_" in statement else "out"]
        result[:] = 0
        exec(statement, names)
        assert result.tolist() == (5 * x).tolist()

    names["large"] = np.ones(LARGE, np.float32)
    for owner, library in (("our", lw), ("their", qd)):
        for kind in ("field", "ndarray"):
            for name, size in (("small", 16), ("large", LARGE)):
                array = names[f"{owner}_{kind}_{name}"] = getattr(library, kind)(library.f32, size)
                array.to_torch(copy=False).fill_(7)
                assert array[size - 1] == 7
    return names


def measure(repeats):
    with contextlib.redirect_stdout(sys.stderr):  # Quadrants prints a banner.
        names = prepare()
    rows = []
    for title, ours, other, theirs, runs in ROWS:
        timers = [timeit.Timer(statement, globals=names) for statement in (ours, theirs)]
        turns = [[t.timeit(runs) / runs for t in timers] for _ in range(repeats * TURNS_PER_REPEAT)]
        our_time, their_time = map(statistics.median, zip(*turns, strict=True))
        times = [table.figure(seconds * 1e6) for seconds in (our_time, their_time)]
        rows.append([title, times[0], other, times[1], f"{our_time / their_time:.2f}"])
    return table.markdown(["Exchange (us)", "Lanewise", "Beside", "Its time", "Time ratio"], rows)


def table_from(python, repeats):
    """Return the table as the peers' Python measures it, or why it cannot."""
    try:
        done = subprocess.run(
            [python, __file__, str(repeats)],
            env=os.environ | {"PYTHONPATH": str(PACKAGE)},
            capture_output=True,
            text=True,
        )
    except OSError as error:
        return f"Exchange failed: cannot run {python}: {error.strerror}"
    if done.returncode != 0:
        return "\n    ".join(["Exchange failed:", *done.stderr.splitlines()[-3:]])
    return "\n".join(line for line in done.stdout.splitlines() if line.startswith("|"))


if __name__ == "__main__":
    print(measure(int(sys.argv[1])))
