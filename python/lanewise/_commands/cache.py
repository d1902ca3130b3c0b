"""Describe or empty the disk cache of compiled kernels."""

from __future__ import annotations

import argparse

from lanewise import _archs, _cache, _config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["info", "clear"])
    parser.add_argument("--folder", help="what the program gives as offline_cache_file_path")


def main(options: argparse.Namespace) -> None:
    try:
        chosen = _config.read_options({"offline_cache_file_path": options.folder})
    except ValueError as error:
        raise SystemExit(f"error: {error}") from None
    config = _config.Config(_archs.cpu, **chosen)
    folder, cache = _cache.folder(config), _cache.disk_cache(config)
    if refusal := cache.refusal():
        raise SystemExit(f"error: the disk cache is not used, because {folder} {refusal}")
    entries, size = cache.usage()
    if options.action == "info":
        limit = config.offline_cache_max_size_of_files
        print(f"Folder:  {folder}")
        print(f"Kernels: {entries}")
        print(f"Size:    {size / 2**20:.1f} of {limit / 2**20:.0f} MiB")
        return
    cache.clear()
    remaining, _ = cache.usage()
    print(f"Removed {entries - remaining} kernels from {folder}")
    if remaining:
        raise SystemExit(f"error: {remaining} kernels remain; is the folder read-only?")
