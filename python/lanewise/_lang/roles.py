"""What the front end does when a kernel calls one of the language's own functions.

Each of them is an ordinary Python function, whose body says what a call from Python does.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from lanewise._errors import LanewiseSyntaxError

F = TypeVar("F", bound=Callable[..., Any])

LIBRARY = "library"
TRANSPARENT = "transparent"
ITERATING = "iterating"

# These are keyed by identity, since a callee need not be hashable.
ROLES: dict[int, str] = {}
SUBSTITUTES: dict[int, Callable[..., Any]] = {}


def _giving(role: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        ROLES[id(function)] = role
        return function

    return register


def intrinsic(function: F) -> F:
    """Mark a primitive, which the front end implements under the function's name."""
    return _giving(function.__name__.lstrip("_"))(function)


library = _giving(LIBRARY)
"""Mark a function written in the kernel language. It is translated in place of each call, so its
faults point at the caller's line. Its parameters are immutable, and constants stay static."""

transparent = _giving(TRANSPARENT)
"""Mark a function that runs at compile time, and only moves its runtime arguments about."""

iterating = _giving(ITERATING)
"""Like `transparent`, but runtime vectors and matrices arrive as lists."""


def replaces(*originals: object) -> Callable[[F], F]:
    """Make kernels call the decorated function wherever they name one of `originals`."""

    def register(function: F) -> F:
        SUBSTITUTES.update({id(original): function for original in originals})
        return function

    return register


def kernel_only(name: str) -> NoReturn:
    """Refuse a call from Python."""
    raise LanewiseSyntaxError(f"{name}() can be called only inside a kernel or a func")
