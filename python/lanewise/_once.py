"""A cached property that racing threads compute only once."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_lock = threading.RLock()


def _replace_lock() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_replace_lock)


class once(Generic[T]):
    """Like `functools.cached_property`, which since Python 3.12 takes no lock.

    The compiler borrows the nodes of a parsed function, so a second parse must not replace them.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        known: dict[str, T] = vars(instance)
        name = self._compute.__name__
        with _lock:
            if name not in known:
                known[name] = self._compute(instance)
            return known[name]
