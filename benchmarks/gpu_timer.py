"""Times work on CUDA's default stream, which every GPU contender uses, with CUDA events."""

import cupy
import numpy as np

MAX_RUNS = 20
BATCH_SECONDS = 0.01
# About 2 ms, in which the host queues a whole batch. Otherwise a short kernel's time would be that
# of its launch from Python.
HEAD_START_CYCLES = 4_000_000

spin = cupy.RawKernel(
    """extern "C" __global__ void spin(long long cycles) {
      for (const long long end = clock64() + cycles; clock64() < end;) {}
    }""",
    "spin",
)


def mean_seconds(run, count):
    begin, end = cupy.cuda.Event(), cupy.cuda.Event()
    spin((1,), (1,), (np.int64(HEAD_START_CYCLES),))
    begin.record()
    for _ in range(count):
        run()
    end.record()
    end.synchronize()
    return 1e-3 * cupy.cuda.get_elapsed_time(begin, end) / count


def seconds_taken(run):
    """Return the GPU's time for one call of `run`, as the mean of a batch if it is short."""
    first = mean_seconds(run, 1)
    count = min(MAX_RUNS, int(BATCH_SECONDS / first))
    return mean_seconds(run, count) if count > 1 else first


def card_name():
    return cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
