"""Where compiled kernels are kept between runs."""

from __future__ import annotations

import os
import warnings

from lanewise import _core
from lanewise._config import Config
from lanewise._errors import LanewiseWarning


def folder(config: Config) -> str:
    """Return an absolute path, so that the program may change its directory."""
    path = os.fsdecode(config.offline_cache_file_path or "")
    if not path:
        base = os.environ.get("XDG_CACHE_HOME", "")
        path = os.path.join(base if os.path.isabs(base) else "~/.cache", "lanewise")
    return os.path.abspath(os.path.expanduser(path))


def disk_cache(config: Config) -> _core.DiskCache:
    return _core.DiskCache(folder(config), config.offline_cache_max_size_of_files)


def for_session(config: Config) -> _core.DiskCache | None:
    """Return the cache, unless it is turned off. Warn if it will refuse its folder."""
    if not config.offline_cache:
        return None
    cache = disk_cache(config)
    if refusal := cache.refusal():
        warnings.warn(
            f"the disk cache is not used, because {folder(config)} {refusal}; it holds code that "
            "Lanewise runs, so use `chmod go-w`, or set offline_cache_file_path",
            LanewiseWarning,
            stacklevel=3,
        )
    return cache
