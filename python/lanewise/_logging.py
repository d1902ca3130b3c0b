"""The level of the "lanewise" logger of Python's `logging`."""

import logging

TRACE = "trace"
DEBUG = "debug"
INFO = "info"
WARN = "warn"
ERROR = "error"
CRITICAL = "critical"

LEVELS = {
    TRACE: logging.DEBUG // 2,
    DEBUG: logging.DEBUG,
    INFO: logging.INFO,
    WARN: logging.WARNING,
    ERROR: logging.ERROR,
    CRITICAL: logging.CRITICAL,
}

logger = logging.getLogger("lanewise")


def set_logging_level(level: str) -> None:
    """Set the least severe kind of message that the ``"lanewise"`` logger passes on.

    Args:
        level: One of `TRACE`, `DEBUG`, `INFO`, `WARN`, `ERROR` and `CRITICAL`.

    Raises:
        ValueError: If it is none of these.
    """
    if level not in LEVELS:
        raise ValueError(f"the logging level must be one of {', '.join(LEVELS)}, not {level!r}")
    logger.setLevel(LEVELS[level])
