"""What the front end does when a kernel calls one of the language's own functions.

Each of them is an ordinary Python function, whose body says what a call from Python does.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NoReturn, TypeVar, cast

from lanewise import _core
from lanewise._errors import LanewiseSyntaxError

F = TypeVar("F", bound=Callable[..., Any])

LIBRARY = "library"
TRANSPARENT = "transparent"
ITERATING = "iterating"

# These are keyed by identity, since a callee need not be hashable.
ROLES: dict[int, str] = {}
SUBSTITUTES: dict[int, Callable[..., Any]] = {}

IN_PLAIN_KERNEL = ContextVar("in_plain_kernel", default=False)
"""Whether Python is running a kernel itself, under `arch=lw.python`."""


def _giving(role: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        ROLES[id(function)] = role
        return function

    return register


def trace(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call a function for a plain Python helper, as the kernel that called the helper would."""
    from lanewise._lang import helpers

    return helpers.call(function, *args, **kwargs)


def _traceable(function: F) -> F:
    @functools.wraps(function)
    def from_python(*args: Any, **kwargs: Any) -> Any:
        return trace(function, *args, **kwargs) if _core.is_tracing() else function(*args, **kwargs)

    SUBSTITUTES[id(from_python)] = function
    return cast(F, from_python)


def intrinsic(function: F) -> F:
    """Mark a primitive, which the front end implements under the function's name."""
    return _traceable(_giving(function.__name__.lstrip("_"))(function))


def library(function: F) -> F:
    """Mark a function written in the kernel language.

    It is translated in place of each call, so its faults point at the caller's line. Its parameters
    are immutable, and constants stay static.
    """
    return _traceable(_giving(LIBRARY)(function))


transparent = _giving(TRANSPARENT)
"""Mark a function that runs at compile time, and only moves its runtime arguments about."""

iterating = _giving(ITERATING)
"""Like `transparent`, but runtime vectors and matrices arrive as lists."""


def replaces(*originals: object) -> Callable[[F], F]:
    """Make kernels call the decorated function wherever they name one of `originals`."""

    def register(function: F) -> F:
        target = SUBSTITUTES.get(id(function), function)
        SUBSTITUTES.update({id(original): target for original in originals})
        return function

    return register


def kernel_only(name: str) -> NoReturn:
    """Refuse a call from Python."""
    raise LanewiseSyntaxError(f"{name}() can be called only inside a kernel or a func")


def require_plain_kernel(name: str) -> None:
    """Refuse a call from Python, unless Python is running a kernel."""
    if not IN_PLAIN_KERNEL.get():
        kernel_only(name)
