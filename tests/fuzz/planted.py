"""Plant bugs in the compiler, one at a time, and show that the generator finds each.

A bug goes into a copy of one source file, which is linked into a scratch copy of the package.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/dev"
MOST_PROGRAMS = 1000


class Bug(NamedTuple):
    description: str
    path: str
    right: str
    wrong: str


BUGS = (
    Bug(
        "The vectoriser lets lanes that have left a loop go on changing its results",
        "src/passes/vectorize/widen_control.cpp",
        "advance({b, active}, {b, state[place]}, carried[k], old.yields[k])",
        "wide(old.yields[k])",
    ),
    Bug(
        "The simplifier rounds a division toward zero, though the dividend may be negative",
        "src/passes/simplify/rules.cpp",
        "truncdiv(x, y), are_natural)",
        "truncdiv(x, y), b.low >= 0)",
    ),
    Bug(
        "The bounds guard admits the index one past the end",
        "src/passes/lower_indices.cpp",
        "distance.cast(natural) < extent.cast(natural)",
        "distance.cast(natural) <= extent.cast(natural)",
    ),
)


def build_with(bug, scratch):
    """Repeat the build's own commands. An object displaces its namesake in a library."""
    original, source, code = ROOT / bug.path, scratch / "bug.cpp", scratch / "bug.o"
    source.write_text(original.read_text().replace(bug.right, bug.wrong))
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    words = shlex.split(next(e["command"] for e in entries if Path(e["file"]) == original))
    subprocess.run([*words[: words.index("-o")], "-o", code, "-c", source], cwd=BUILD, check=True)

    steps = subprocess.check_output(["ninja", "-t", "commands", "_core"], cwd=BUILD, text=True)
    link = shlex.split(next(step for step in steps.splitlines()[-1].split("&&") if " -o " in step))
    at = link.index("-o") + 1
    link[at : at + 1] = [scratch / "lanewise" / Path(link[at]).name, code]
    subprocess.run(link, cwd=BUILD, check=True)


def fuzz(package_parent, first, count):
    command = [sys.executable, "-m", "fuzz", f"--seed={first}", f"--count={count}"]
    environment = os.environ | {"PYTHONPATH": f"{package_parent}:{ROOT / 'tests'}"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def main():
    for bug in BUGS:
        print(f"==> {bug.description}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(ROOT / "python/lanewise", Path(folder, "lanewise"))
            build_with(bug, Path(folder))
            run = fuzz(folder, 0, MOST_PROGRAMS)
        found = re.match(r"# Seed (\d+)", run.stdout)
        if not found:
            sys.exit(f"No wrong result was reported:\n{run.stdout}{run.stderr[-2000:]}")
        print(run.stdout, flush=True)
        if fuzz(ROOT / "python", found[1], 1).returncode != 0:
            sys.exit("That program fails without the bug too.")
    print(f"All {len(BUGS)} bugs were found.")


if __name__ == "__main__":
    main()
