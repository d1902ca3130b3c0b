"""The log functions of `_logging`. They write to the "lanewise" logger."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lanewise._logging import LEVELS, logger

__all__ = [
    "_get_logging",
    "critical",
    "debug",
    "error",
    "info",
    "is_logging_effective",
    "supported_log_levels",
    "trace",
    "warn",
]

supported_log_levels = list(LEVELS)


def is_logging_effective(level: str) -> bool:
    """Return whether messages of this level are passed on."""
    return logger.isEnabledFor(LEVELS[level])


def _get_logging(name: str) -> Callable[..., None]:
    level = LEVELS[name]

    def log(message: str, *args: Any, **kwargs: Any) -> None:
        if logger.isEnabledFor(level):
            logger.log(level, message.format(*args, **kwargs), stacklevel=2)

    return log


trace = _get_logging("trace")
debug = _get_logging("debug")
info = _get_logging("info")
warn = _get_logging("warn")
error = _get_logging("error")
critical = _get_logging("critical")
