"""Hints about memory. They change no result, and Lanewise has no use for them."""

from __future__ import annotations

from typing import Any

from lanewise._lang.roles import library, transparent


@transparent
def block_local(*fields: Any) -> None:
    """Accept a hint that the next loop should keep these fields in a GPU block's own memory."""


@transparent
def cache_read_only(*fields: Any) -> None:
    """Accept a hint that the next loop only reads these fields."""


@library
def assume_in_range(val: Any, base: Any, low: Any, high: Any) -> Any:
    """Return `val`, with the hint that it lies from `base + low` up to `base + high`."""
    return val
