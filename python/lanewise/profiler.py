"""How long each kernel and each of its loops takes, under ``lw.init(kernel_profiler=True)``.

Each loop then waits for its device. A call that compiles is counted, and left out of the times.
"""

from __future__ import annotations

import dataclasses
import os
import time
from typing import Any

from lanewise import _core, _runtime

__all__ = [
    "KernelTimes",
    "clear_kernel_profiler_info",
    "get_kernel_profiler_total_time",
    "print_kernel_profiler_info",
    "query_kernel_profiler_info",
]


@dataclasses.dataclass
class KernelTimes:
    """The number of calls of the kernels of one name, and their times in milliseconds."""

    counter: int = 0
    min: float = 0.0
    avg: float = 0.0
    max: float = 0.0
    total: float = 0.0
    _timed: int = dataclasses.field(default=0, repr=False)

    def _add(self, count: int, total: float, least: float, most: float) -> None:
        self.min = min(self.min, least) if self._timed else least
        self.max = max(self.max, most)
        self._timed += count
        self.total += total
        self.avg = self.total / self._timed


_times: dict[str, KernelTimes] = {}
# By the kernel's name, and then by the loop's position.
_task_times: dict[str, dict[str, KernelTimes]] = {}


def query_kernel_profiler_info(name: str) -> KernelTimes:
    """Return the times of the kernel with this `__name__`: zeros if it has not run.

    Raises:
        RuntimeError: If Lanewise was started without ``kernel_profiler=True``.
    """
    return dataclasses.replace(_gathered().get(name, KernelTimes()))


def get_kernel_profiler_total_time() -> float:
    """Return the time of all kernels, in seconds."""
    return sum(times.total for times in _gathered().values()) / 1000


def print_kernel_profiler_info(mode: str = "count") -> None:
    """Print a line for each kernel, the costliest first, and under it one for each parallel loop.

    `mode` is accepted as a hint.
    """
    if not _runtime.ensure_started().kernel_profiler:
        print(_OFF)
        return
    print(f"{'total ms':>12} {'calls':>8} {'min':>10} {'mean':>10} {'max':>10}  kernel")
    for name, times in sorted(_times.items(), key=lambda item: -item[1].total):
        print(_line(times, name))
        for position, task in _task_times.get(name, {}).items():
            print(_line(task, f"  {os.path.basename(position) or 'serial code'}"))


def clear_kernel_profiler_info() -> None:
    """Forget the calls so far."""
    _times.clear()
    _task_times.clear()


_OFF = "no kernel is timed without lw.init(kernel_profiler=True)"


def _gathered() -> dict[str, KernelTimes]:
    if not _runtime.ensure_started().kernel_profiler:
        raise RuntimeError(_OFF)
    return _times


def _line(t: KernelTimes, title: str) -> str:
    return f"{t.total:12.3f} {t.counter:8} {t.min:10.3f} {t.avg:10.3f} {t.max:10.3f}  {title}"


def _start() -> None:
    clear_kernel_profiler_info()
    _core.time_launches(_record)


def _record(kernel: Any, seconds: float, has_compiled: bool, tasks: list[Any]) -> None:
    start = time.perf_counter()
    _core.synchronize()
    taken = 1000 * (seconds + time.perf_counter() - start)
    times = _times.setdefault(kernel.__name__, KernelTimes())
    times.counter += 1
    if not has_compiled:
        times._add(1, taken, taken, taken)
    for position, count, *milliseconds in tasks:
        task = _task_times.setdefault(kernel.__name__, {}).setdefault(position, KernelTimes())
        task.counter += count
        if not has_compiled:
            task._add(count, *milliseconds)
