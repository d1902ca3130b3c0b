"""Run the programs under Lanewise and under the installed Quadrants, and compare the results.

The exit status is 1 if any program fails or differs.
"""

import argparse
import functools
import importlib
import multiprocessing
import subprocess
import sys
import tempfile
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from . import catalogue, results


def attempt(name, options):
    qd = sys.modules["quadrants"]
    try:
        init = functools.partial(qd.init, arch=qd.cpu, offline_cache=False, **options)
        return {"result": catalogue.run(name, init)}
    except Exception:
        return {"error": traceback.format_exc(limit=-1)}


def save_outcomes(package, path, names):
    """Run each program in a fork of this process, so that a crash costs only that program."""
    if package == "lanewise":
        importlib.import_module("lanewise").compat.install()
    importlib.import_module("quadrants")
    # With more threads, Quadrants 1.6.0 loses some atomic additions.
    options = {"cpu_max_num_threads": 1} if package == "quadrants" else {}
    outcomes = {}
    for name in names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as fork:
            future = fork.submit(attempt, name, options)
            outcomes[name] = {"error": "it crashed"} if future.exception() else future.result()
    results.save(path, outcomes)


def outcomes_under(package, python, names):
    print(f"running {len(names)} programs under {package}", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "outcomes.json")
        command = [Path(python).absolute(), "-m", __package__, "--save", package, path, *names]
        try:
            subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, check=True)
        except OSError as error:
            sys.exit(f"cannot run {python}: {error.strerror}")
        except subprocess.CalledProcessError as error:
            sys.exit(f"The programs did not run under {package}:\n{error.stderr.decode()}")
        return results.load(path)


def record(outcomes):
    kept = results.load(results.RECORDING) if results.RECORDING.exists() else {}
    kept |= {name: outcome["result"] for name, outcome in outcomes.items() if "result" in outcome}
    results.save(results.RECORDING, {n: kept[n] for n in catalogue.names() if n in kept})


def complaints(ours, theirs):
    pairs = (("Lanewise", ours), ("Quadrants", theirs))
    failures = [f"fails under {who}: {what['error']}" for who, what in pairs if "error" in what]
    return failures or list(results.differences(ours["result"], theirs["result"]))


def main():
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    add = parser.add_argument
    add("prefixes", nargs="*", help='run only the programs whose "module.function" begins so')
    add("--peers-python", default=sys.executable, metavar="PATH", help="a Python with Quadrants")
    add(
        "--record", action="store_true", help=f"keep Quadrants' results in {results.RECORDING.name}"
    )
    add("--save", nargs=2, metavar=("PACKAGE", "PATH"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.save:
        save_outcomes(*options.save, options.prefixes)
        return 0
    names = [name for name in catalogue.names() if name.startswith(tuple(options.prefixes) or "")]
    if not names:
        parser.error("no program has such a name")

    theirs = outcomes_under("quadrants", options.peers_python, names)
    if options.record:
        record(theirs)
    ours = outcomes_under("lanewise", sys.executable, names)
    agreed = 0
    for name in names:
        found = complaints(ours[name], theirs[name])
        agreed += not found
        for complaint in found:
            print(f"{name}: {complaint}")
    print(f"{agreed} of {len(names)} programs agree")
    return int(agreed < len(names))


if __name__ == "__main__":
    sys.exit(main())
