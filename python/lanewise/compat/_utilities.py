"""Small public names of Taichi and Quadrants that Lanewise's own API has no use for."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

import numpy as np

from lanewise._lang.annotations import RuntimeTyped
from lanewise.compat._log import is_logging_effective
from lanewise.types import sparse_matrix_builder

__all__ = [
    "RuntimeTyped",
    "extension",
    "hex_to_rgb",
    "is_extension_enabled",
    "is_logging_effective",
    "rgb_to_hex",
    "sparse_matrix_builder",
]

extension = enum.Enum("extension", "adstack assertion bls data64 mesh quant sparse")


def is_extension_enabled(which: extension) -> bool:
    """Return whether Lanewise has one of the optional features in `extension`."""
    return which in (extension.adstack, extension.assertion, extension.data64, extension.sparse)


def rgb_to_hex(color: Sequence[Any]) -> Any:
    """Pack three channels from 0 to 1 as ``0xRRGGBB``. Arrays of channels give an array."""
    levels = (np.nan_to_num(np.asarray(channel, float)).clip(0, 1) * 255 for channel in color)
    red, green, blue = (level.astype(np.int32) for level in levels)
    packed = red << 16 | green << 8 | blue
    return packed if packed.ndim else int(packed)


def hex_to_rgb(color: int) -> tuple[float, ...]:
    """Unpack ``0xRRGGBB`` into three channels from 0 to 1."""
    return tuple((color >> shift & 255) / 255 for shift in (16, 8, 0))
