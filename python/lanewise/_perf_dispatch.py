"""Chooses among several implementations of a function by timing them."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import time
from collections.abc import Callable, Hashable
from typing import Any

from lanewise import _runtime
from lanewise._errors import LanewiseRuntimeError, LanewiseSyntaxError

Function = Callable[..., Any]

_DEFAULT_REPEAT_AFTER_COUNT = 300


@dataclasses.dataclass(eq=False)
class _Candidate:
    function: Function
    is_compatible: Function | None


@dataclasses.dataclass
class _Contest:
    """The timings for one geometry, and their winner once every candidate has had its turns."""

    warmup: int
    times: dict[_Candidate, list[float]] = dataclasses.field(default_factory=dict)
    winner: _Candidate | None = None
    calls_since_win: int = 0
    won_at: float = 0.0


class PerformanceDispatcher:
    """What `lw.perf_dispatch` makes of a prototype."""

    def __init__(
        self,
        prototype: Function,
        get_geometry_hash: Callable[..., Hashable],
        warmups: tuple[int, int],
        active: int,
        repeat_after: tuple[float, float],
    ) -> None:
        functools.update_wrapper(self, prototype)
        self._name = prototype.__name__
        self._parameters = list(inspect.signature(prototype).parameters)
        self._get_geometry_hash = get_geometry_hash
        self._first_warmup, self._warmup = warmups
        self._active = active
        self._repeat_after_count, self._repeat_after_seconds = repeat_after
        self._candidates: list[_Candidate] = []
        self._contests: dict[Hashable, _Contest] = {}

    def register(
        self, implementation: Function | None = None, *, is_compatible: Function | None = None
    ) -> Any:
        """Add a kernel or a Python function. Use it as a decorator, with or without arguments.

        Args:
            implementation: It has the prototype's parameter names.
            is_compatible: Takes a call's arguments, and says whether this one can serve it.
        """
        if implementation is None:
            return functools.partial(self.register, is_compatible=is_compatible)
        names = list(inspect.signature(implementation).parameters)
        if names != self._parameters:
            raise LanewiseSyntaxError(
                f"an implementation of {self._name}() must have the parameters "
                f"({', '.join(self._parameters)}), not ({', '.join(names)})"
            )
        self._candidates.append(_Candidate(implementation, is_compatible))
        return implementation

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        geometry = self._get_geometry_hash(*args, **kwargs)
        contest = self._contests.get(geometry)
        if contest is None:
            contest = self._contests[geometry] = _Contest(self._first_warmup)
        elif contest.winner is not None and self._is_stale(contest):
            contest = self._contests[geometry] = _Contest(self._warmup)

        def suits(candidate: _Candidate) -> bool:
            return candidate.is_compatible is None or candidate.is_compatible(*args, **kwargs)

        if contest.winner is not None and suits(contest.winner):
            contest.calls_since_win += 1
            return contest.winner.function(*args, **kwargs)
        compatible = list(filter(suits, self._candidates))
        if not compatible:
            raise LanewiseRuntimeError(f"no implementation of {self._name}() suits these arguments")
        if len(compatible) == 1:
            return compatible[0].function(*args, **kwargs)
        return self._compete(contest, compatible, args, kwargs)

    def _is_stale(self, contest: _Contest) -> bool:
        return (
            contest.calls_since_win >= self._repeat_after_count
            or time.perf_counter() - contest.won_at >= self._repeat_after_seconds
        )

    def _compete(
        self, contest: _Contest, compatible: list[_Candidate], args: Any, kwargs: Any
    ) -> Any:
        times = {candidate: contest.times.setdefault(candidate, []) for candidate in compatible}
        next_up = min(times, key=lambda candidate: len(times[candidate]))
        _runtime.sync()
        start = time.perf_counter()
        result = next_up.function(*args, **kwargs)
        _runtime.sync()
        end = time.perf_counter()
        times[next_up].append(end - start)
        if all(len(taken) >= contest.warmup + self._active for taken in times.values()):
            contest.winner = min(times, key=lambda c: min(times[c][contest.warmup :]))
            contest.won_at = end
        return result


def perf_dispatch(
    *,
    get_geometry_hash: Callable[..., Hashable],
    first_warmup: int = 1,
    warmup: int = 0,
    active: int = 1,
    repeat_after_count: int | None = None,
    repeat_after_seconds: float | None = None,
) -> Callable[[Function], PerformanceDispatcher]:
    """Make a prototype into a function that runs the fastest of its registered implementations.

    Each call runs exactly one of them. They take turns until all are timed.

    Args:
        get_geometry_hash: Takes a call's arguments. Each of its results has a winner of its own.
        first_warmup: The untimed calls that each implementation gets first, to compile.
        warmup: The untimed calls that each gets when they are timed again.
        active: The timed calls that each gets.
        repeat_after_count: Time them again after this many calls; 0 for never. It is 300 if
            neither this nor the next is given.
        repeat_after_seconds: Time them again after this long; 0 for never.

    Example:
        >>> @lw.perf_dispatch(get_geometry_hash=len)
        ... def total(x): ...
        >>> @total.register
        ... def total_by_numpy(x):
        ...     return int(x.sum())
        >>> total(np.arange(4))
        6
    """
    if min(first_warmup, warmup) < 0 or active < 1:
        raise ValueError("perf_dispatch needs warm-up counts of 0 or more, and active >= 1")
    if repeat_after_count is None and repeat_after_seconds is None:
        repeat_after_count = _DEFAULT_REPEAT_AFTER_COUNT
    never = float("inf")
    repeat_after = (repeat_after_count or never, repeat_after_seconds or never)
    return lambda prototype: PerformanceDispatcher(
        prototype, get_geometry_hash, (first_warmup, warmup), active, repeat_after
    )
