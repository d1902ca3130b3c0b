"""The examples that ship in the `taichi` package, each for a few frames with no display."""

import collections
import importlib.util
import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

FRAMES = 5
# Of processor time, so that an outcome does not depend on what else the machine is doing.
SECONDS = 300
# For a program that waits for ever.
WALL_SECONDS = 1800
MARK = 0.9

VARIABLES = {
    "MPLBACKEND": "Agg",
    "TI_ARCH": "x64",
    "TI_OFFLINE_CACHE": "0",
    "TI_SKIP_VERSION_CHECK": "ON",
}


def scripts():
    folder = Path(importlib.util.find_spec("taichi").origin).with_name("examples")
    paths = sorted(folder.rglob("*.py"))
    return {str(path.relative_to(folder).with_suffix("")): path for path in paths}


def cause_of(errors):
    """The line of a traceback that says most."""
    lines = errors.strip().splitlines() or ["no message"]
    raised = [line for line in lines if re.match(r"[\w.]*(Error|Exception)\b", line)]
    cause = raised[-1] if raised and not raised[-1].rstrip().endswith(":") else lines[-1]
    cause = re.sub(r"^([\w.]+\.)?(\w+): (\S+: error: )?", r"\2: ", cause)
    return re.sub(r"\[\S+@\d+\] ", "", cause)[:160]


def limit_processor_time():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, 2 * SECONDS))


def failure_of(arguments, log):
    """Run Python in an empty folder, and return why it failed, or None."""
    variables = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    with tempfile.TemporaryDirectory() as folder:
        try:
            result = subprocess.run(
                [sys.executable, *map(str, arguments)],
                cwd=folder,
                env=variables | VARIABLES,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=WALL_SECONDS,
                preexec_fn=limit_processor_time,
            )
        except subprocess.TimeoutExpired:
            return f"does not finish in {WALL_SECONDS} s"
    log.write_text(result.stdout + result.stderr)
    if result.returncode == -signal.SIGXCPU:
        return f"does not finish in {SECONDS} s of processor time"
    if result.returncode < 0:
        return f"ends with {signal.Signals(-result.returncode).name}"
    return cause_of(result.stderr) if result.returncode else None


def under_taichi(script, stem, is_fresh):
    kept = stem.with_suffix(".taichi.json")
    if is_fresh or not kept.exists():
        launcher = Path(__file__).with_name("under_taichi.py")
        arguments = [launcher, FRAMES, stem.with_suffix(".taichi.png"), script]
        kept.write_text(json.dumps(failure_of(arguments, stem.with_suffix(".taichi.log"))))
    return json.loads(kept.read_text())


def under_lanewise(script, stem):
    recording = stem.with_suffix(".lanewise.png")
    recording.unlink(missing_ok=True)
    arguments = ["-m", "lanewise", "run", "--frames", FRAMES, "--record", recording, script]
    return failure_of(arguments, stem.with_suffix(".lanewise.log"))


def save_pair(stem):
    """Put Taichi's last frame on the left of ours, if both have drawn."""
    paths = [stem.with_suffix(f".{package}.png") for package in ("taichi", "lanewise")]
    if all(path.exists() for path in paths):
        theirs, ours = map(Image.open, paths)
        ours.seek(ours.n_frames - 1)
        pair = Image.new("RGB", (theirs.width + 8 + ours.width, theirs.height), "red")
        pair.paste(theirs)
        pair.paste(ours, (theirs.width + 8, 0))
        pair.save(stem.with_suffix(".pair.png"))


def print_tables(theirs, ours):
    print("| Examples | Count | Run under Lanewise |\n|---|---|---|")
    for label, fails in (("Run under Taichi", False), ("Do not run under Taichi", True)):
        names = [name for name in theirs if bool(theirs[name]) == fails]
        print(f"| {label} | {len(names)} | {sum(not ours[name] for name in names)} |")
    alike = collections.defaultdict(list)
    for name in theirs:
        if theirs[name] or ours[name]:
            alike[theirs[name], ours[name]].append(f"`{name}`")
    print("\n| Examples | Under Taichi | Under Lanewise |\n|---|---|---|")
    for (their, our), names in alike.items():
        outcome = "the same" if our == their else our or "runs"
        print(f"| {', '.join(names)} | {their or 'runs'} | {outcome} |")


def run(options):
    theirs, ours = {}, {}
    for name, script in scripts().items():
        if options.names and not any(part in name for part in options.names):
            continue
        stem = options.out / "examples" / name.replace("/", "-")
        stem.parent.mkdir(parents=True, exist_ok=True)
        theirs[name] = under_taichi(script, stem, options.fresh)
        ours[name] = under_lanewise(script, stem)
        save_pair(stem)
        print(f"{name}: {ours[name] or 'runs'}", file=sys.stderr, flush=True)
    print_tables(theirs, ours)
    expected = [name for name in theirs if not theirs[name]]
    return sum(not ours[name] for name in expected) >= MARK * len(expected)
