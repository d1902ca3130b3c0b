"""Scenes of the Genesis simulator, built with empty compile caches and stepped on the CPU."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from .examples import cause_of
from .genesis_scene import TOLERANCES, are_tolerable, errors_of

SCENES = [
    ("robot", "ndarray", 1),
    ("robot", "ndarray", 64),
    ("robot", "field", 1),
    ("robot", "field", 64),
    ("mpm", "ndarray", 1),
    ("mpm", "field", 1),
]
BUILD_SPEEDUP = 3
SECONDS = 1800
UNDER_LANEWISE = ["-m", "lanewise", "run"]


def outcome_of(launcher, scene, path, is_fresh=True):
    """Return what a run of the scene saved, or the reason why it failed."""
    if is_fresh or not path.exists():
        script = Path(__file__).with_name("genesis_scene.py")
        command = [sys.executable, *launcher, script, *map(str, scene), path]
        with tempfile.TemporaryDirectory() as cache:
            caches = {f"{name}_OFFLINE_CACHE_FILE_PATH": cache for name in ("QD", "LANEWISE")}
            options = {"capture_output": True, "text": True, "timeout": SECONDS}
            try:
                result = subprocess.run(command, env=os.environ | caches, **options)
            except subprocess.TimeoutExpired:
                return f"does not finish in {SECONDS} s"
        path.with_suffix(".log").write_text(result.stdout + result.stderr)
        if result.returncode:
            return cause_of(result.stderr)
    with np.load(path) as saved:
        return dict(saved)


def compare(ours, theirs):
    """Return a row's cells, and whether it has met its marks."""
    for name, outcome in (("Lanewise", ours), ("Quadrants", theirs)):
        if isinstance(outcome, str):
            return [f"fails under {name}: {outcome}", "", "", "", ""], False
    errors = errors_of(ours, theirs)
    agrees = are_tolerable(errors)
    cells = [f"{errors[name]:.0e}" if name in errors else "" for name in TOLERANCES]
    cells[0] += "" if agrees else ": differs"
    for name, scale in (("build", 1), ("step", 1e3)):
        cells.append(" / ".join(f"{scale * s[f'seconds_{name}']:.3g}" for s in (ours, theirs)))
    return cells, agrees and theirs["seconds_build"] >= BUILD_SPEEDUP * ours["seconds_build"]


def run(options):
    rows, verdicts, seen = [], [], set()
    for scene in SCENES:
        name = "-".join(map(str, scene))
        if options.names and not any(part in name for part in options.names):
            continue
        stem = options.out / "genesis" / name
        stem.parent.mkdir(parents=True, exist_ok=True)
        if scene[0] not in seen:
            # A scene's first build fills Genesis's own caches, which is neither compiler's work.
            outcome_of(UNDER_LANEWISE, scene, stem.with_suffix(".lanewise.npz"))
            seen.add(scene[0])
        ours = outcome_of(UNDER_LANEWISE, scene, stem.with_suffix(".lanewise.npz"))
        theirs = outcome_of([], scene, stem.with_suffix(".quadrants.npz"), options.fresh)
        cells, has_passed = compare(ours, theirs)
        rows.append(f"| `{name}` | {' | '.join(cells)} |")
        verdicts.append(has_passed)
        print(f"{name}: {'passes' if has_passed else 'fails'}", file=sys.stderr, flush=True)
    print("\nThe first figures are errors. Times are Lanewise's / Quadrants'.\n")
    print("| Genesis scene | Position | Velocity | Contact force | Cold build (s) | Step (ms) |")
    print("|---|---|---|---|---|---|", *rows, sep="\n")
    return all(verdicts)
