"""Runs clang-tidy on all cores, skipping files that have passed before.

A pass is remembered under a hash of all that could change the verdict: the tool, its
configuration, the flags, and the text of every file that the compiler reads. The checkout's own
path is left out, so clones share their results.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TOOL = "clang-tidy-22"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lanewise-dev/clang-tidy"


@dataclass
class Unit:
    """One .cpp file and how the build compiles it."""

    source: Path
    compiler: str
    flags: list[str]

    def inputs(self):
        command = [self.compiler, *self.flags, "-M", "-MG", "-MT", "unit", self.source]
        rule = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
        return [Path(word) for word in shlex.split(rule.replace("\\\n", " "))[1:]]


def read_units(root):
    for entry in json.loads((root / "build/dev/compile_commands.json").read_text()):
        compiler, *flags = shlex.split(entry["command"])
        # The precompiled header, which only GCC can read, comes last among the flags.
        flags = flags[: flags.index("-Winvalid-pch" if "-Winvalid-pch" in flags else "-o")]
        yield Unit(Path(entry["file"]), compiler, flags)


def select_units(root, files):
    """The units of the .cpp files, and one more for each header that those do not include."""
    wanted = {root / name for name in files}
    ours = [unit for unit in read_units(root) if unit.source.is_relative_to(root)]
    ours = [unit for unit in ours if unit.source.relative_to(root).parts[0] in ("src", "tests")]
    stems = {path.with_suffix("") for path in wanted}
    selected = [unit for unit in ours if unit.source.with_suffix("") in stems]

    others = [unit for unit in ours if unit not in selected]
    headers = {path for path in wanted if path.suffix == ".h"} if others else set()
    for unit in selected + others:
        if not headers:
            break
        included = headers.intersection(unit.inputs())
        if included and unit in others:
            selected.append(unit)
        headers -= included
    return selected


@functools.cache
def file_digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else "absent"


def check(root, files):
    """Prints clang-tidy's findings in `files`, and returns whether there were none."""
    units = select_units(root, files)
    if not units:
        return True
    print(f"==> {TOOL} ({len(units)} files)", flush=True)
    version = subprocess.check_output([TOOL, "--version"], text=True)
    CACHE.mkdir(parents=True, exist_ok=True)

    def check_unit(unit):
        configs = [folder / ".clang-tidy" for folder in unit.source.parents]
        paths = [path for path in configs if path.is_relative_to(root)] + unit.inputs()
        key = [version, *unit.flags, *(f"{path} {file_digest(path)}" for path in paths)]
        stamp = CACHE / hashlib.sha256("\n".join(key).replace(str(root), "").encode()).hexdigest()
        if stamp.exists():
            return True

        # The compiler's warnings are the build's business.
        command = [TOOL, "--quiet", unit.source, "--", *unit.flags, "-w"]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, end="", flush=True)
            return False
        stamp.touch()
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(check_unit, units))
    return all(verdicts)
