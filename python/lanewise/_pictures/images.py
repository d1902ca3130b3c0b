"""Images as arrays and as files."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np

from lanewise import _core
from lanewise._extras import require
from lanewise._storage.exporter import Exporter, NumpyArray

FilePath = str | os.PathLike[str]

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def values_of(data: Any) -> NumpyArray:
    """Return an array of any library, or a sequence, as a NumPy array to read at once."""
    if isinstance(data, Exporter):
        return data.to_numpy(copy=None)
    return np.asarray(data.detach().cpu() if hasattr(data, "detach") else data)


def read_indices(name: str, data: Any, count: int) -> NumpyArray:
    """Return an array of indices into `count` things, after checking them."""
    picks = values_of(data)
    if picks.size and not 0 <= picks.min() <= picks.max() < count:
        raise ValueError(f"{name} must be from 0 to {count - 1}")
    return picks.astype(np.int64)


def to_levels(image: Any) -> NumpyArray:
    """Return an image with 1, 3 or 4 channels on a last axis, as floats from 0 to 1."""
    values = values_of(image)
    if values.ndim not in (2, 3) or values.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
        raise ValueError(
            f"an image has the shape (width, height) and up to 4 channels, not {values.shape}"
        )
    if values.dtype.kind == "u":
        values = values * np.float32(1 / np.iinfo(values.dtype).max)
    elif values.dtype.kind not in "fb":
        raise ValueError(
            f"an image holds floats from 0 to 1 or unsigned integers, not {values.dtype}"
        )
    if values.shape[2:] == (2,):
        return np.pad(values, ((0, 0), (0, 0), (0, 1)))
    return np.atleast_3d(values)


def to_rows(image: Any) -> NumpyArray:
    levels = np.ascontiguousarray(to_levels(image), np.float32)
    width, height, channels = levels.shape
    rows = np.empty((height, width, channels), np.uint8)
    _core.to_rows(levels, rows)
    return rows


def to_pillow(rows: NumpyArray) -> Any:
    return require("PIL.Image").fromarray(rows[..., 0] if rows.shape[2] == 1 else rows)


def imread(filename: FilePath, channels: int = 0) -> NumpyArray:
    """Return an image file as bytes of shape ``(width, height, channels)``, with y upwards.

    Args:
        filename: A file of any format that Pillow reads.
        channels: 1 for grey, 2 with alpha, 3 for RGB, 4 with alpha, or 0 for the file's own.
    """
    if channels not in (0, *_MODES):
        raise ValueError(f"channels is from 0 to 4, not {channels!r}")
    with require("PIL.Image").open(filename) as picture:
        if picture.mode.startswith("I;16"):  # Pillow would clip these levels, and not scale them.
            picture = to_pillow(np.atleast_3d(np.asarray(picture) >> 8).astype(np.uint8))
        is_grey = picture.mode in ("1", "L", "LA")
        own = (1 if is_grey else 3) + picture.has_transparency_data
        rows = np.atleast_3d(np.asarray(picture.convert(_MODES[channels or own])))
    return rows[::-1].swapaxes(0, 1).copy()


def imwrite(img: Any, filename: FilePath) -> None:
    """Save an image in the format that the file's suffix names, such as ``.png`` or ``.jpg``.

    Args:
        img: A field or array indexed ``[x, y]``, grey or with 3 or 4 channels. Floats run from 0 to
            1 and are clipped; unsigned integers run over their whole range.
        filename: Missing folders are made.
    """
    path, rows = Path(filename), to_rows(img)
    path.parent.mkdir(parents=True, exist_ok=True)
    to_pillow(rows[..., :3] if path.suffix.lower() in (".jpg", ".jpeg") else rows).save(path)


def imresize(img: Any, w: int, h: int | None = None) -> NumpyArray:
    """Return an image stretched to `w` by `h` pixels, or `w` by `w`, by repeating or dropping some.

    Example:
        >>> lw.tools.imresize(np.array([[1], [2]]), 4, 1).tolist()
        [[1], [1], [2], [2]]
    """
    values, size = values_of(img), read_size((w, w if h is None else h))
    if values.ndim < 2 or 0 in values.shape[:2]:
        raise ValueError(f"an image has a width and a height, but the shape is {values.shape}")
    for axis, extent in enumerate(size):
        values = values.take((2 * np.arange(extent) + 1) * values.shape[axis] // (2 * extent), axis)
    return values


def read_size(size: Any) -> tuple[int, int]:
    """Return a width and a height, given both or the side of a square."""
    given = (size, size) if np.ndim(size) == 0 else tuple(size)
    if len(given) != 2 or not all(extent >= 1 and extent == int(extent) for extent in given):
        raise ValueError(f"a size is one or two whole numbers of pixels, not {size!r}")
    return int(given[0]), int(given[1])
