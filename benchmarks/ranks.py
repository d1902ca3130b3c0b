"""MPI ranks beside threads, on the 3-D heat solver of examples/mpi: `ranks.py REPEATS`."""

import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

import table
from process import TIMEOUT_SECONDS, Failure

HEAT = Path(__file__).resolve().parents[1] / "examples/mpi/heat.py"
SIDE = 384  # The two fields take 450 MB.
STEPS = 32
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm_rsh_agent": "false",
    "OMPI_MCA_pml": "ob1",
}

# The ranks, each one's threads, and the solver's options. The others are compared with the first.
WAYS = {
    "One process, two threads": (1, 2, []),
    "Two ranks": (2, 1, []),
    "Two ranks, overlapped exchange": (2, 1, ["--overlap"]),
    "One process, one thread": (1, 1, []),
}


def solve(side, ranks, threads, options):
    """Return the peak temperature as it is printed, and millions of cells a second."""
    # A single process starts without mpiexec, which would bind its threads to one core.
    launcher = ["mpiexec", "-n", ranks] if ranks > 1 else []
    command = [*launcher, sys.executable, HEAT, "--shape", *[side] * 3, "--steps", STEPS, *options]
    variables = OPEN_MPI | os.environ | {"LANEWISE_CPU_MAX_NUM_THREADS": str(threads)}
    try:
        done = subprocess.run(
            map(str, command), env=variables, capture_output=True, timeout=TIMEOUT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure("failed", str(error)) from error
    found = re.search(rb"peak (\S+), (\d+) million", done.stdout)
    if done.returncode != 0 or not found:
        raise Failure("failed", "\n".join(done.stderr.decode().splitlines()[-3:]))
    return found[1], int(found[2])


def measure(repeats, side=SIDE):
    """Return the table, or raise `Failure`."""
    turns = [[solve(side, *way) for way in WAYS.values()] for _ in range(repeats)]
    if len({peak for turn in turns for peak, _ in turn}) > 1:
        raise Failure("wrong", "the runs end with different temperatures")
    rates = [statistics.median(rate for _, rate in runs) for runs in zip(*turns, strict=True)]
    rows = [[way, f"{rate:.0f}", f"{rate / rates[0]:.0%}"] for way, rate in zip(WAYS, rates)]
    return table.markdown([f"Heat, {side}^3 cells", "Million cells a second", "Speed"], rows)


def run(options, announce):
    """Return the table, and the rows of failures, for run.py."""
    announce("MPI ranks beside threads")
    try:
        return measure(options.repeats, SIDE // 3 if options.quick else SIDE), []
    except Failure as failure:
        return "", [("MPI ranks", {"lanewise": failure})]


if __name__ == "__main__":
    print(measure(int(sys.argv[1])))
