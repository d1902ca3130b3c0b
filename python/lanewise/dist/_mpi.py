"""Starting MPI, and what is asked of the library rather than of a communicator."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import time
from typing import Any


@functools.cache
def start() -> Any:
    """Return `mpi4py.MPI`. From then on, an uncaught exception ends the whole job."""
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise ImportError(
            "lw.dist needs mpi4py and an MPI library: pip install 'lanewise[mpi]' mpich"
        ) from error
    report = sys.excepthook

    # Python would otherwise wait in MPI_Finalize for ranks that are waiting for this one.
    def report_and_abort(*failure: Any) -> None:
        try:
            print(f"Rank {MPI.COMM_WORLD.rank} has failed:", file=sys.stderr)
            report(*failure)
            sys.stdout.flush()
            sys.stderr.flush()
            time.sleep(1)  # On an abort, MPICH's launcher drops the output that it has not read.
        finally:
            MPI.COMM_WORLD.Abort(1)

    if MPI.COMM_WORLD.size > 1:
        sys.excepthook = report_and_abort
    return MPI


@functools.cache
def takes_device_memory() -> bool:
    """Return whether the MPI library is CUDA-aware."""
    if stated := os.environ.get("LANEWISE_MPI_CUDA"):
        return stated != "0"
    ask = getattr(ctypes.CDLL(start().__file__), "MPIX_Query_cuda_support", None)
    return ask is not None and bool(ask())
