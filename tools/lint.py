"""Checks or formats the given files, or all of them. `make lint` and `make format` run this."""

import argparse
import subprocess
import sys
from pathlib import Path

import clang_tidy

ROOT = Path(__file__).resolve().parent.parent


def project_files(paths):
    """The files under `paths` that git tracks or would track, relative to the root."""
    for path in paths:
        if not (ROOT / path).exists():
            sys.exit(f"error: no such file: {path}")
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return sorted({name for name in names if (ROOT / name).is_file()})


def run(command, files):
    if not files:
        return True
    print(f"==> {' '.join(command)}", flush=True)
    program, *options = command
    in_venv = Path(sys.executable).with_name(program)
    program = in_venv if in_venv.exists() else program
    return subprocess.run([program, *options, *files], cwd=ROOT).returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="store_true", help="rewrite the files")
    parser.add_argument("paths", nargs="*", help="files or folders")
    args = parser.parse_args()

    files = project_files(args.paths)
    cpp = [name for name in files if name.endswith((".cpp", ".h"))]
    python = [name for name in files if name.endswith((".py", ".pyi"))]
    package = ["python/lanewise"] if any(name.startswith("python/") for name in python) else []

    # Every tool runs even after one fails, so that a single run shows everything.
    if args.format:
        passed = [
            run(["clang-format-22", "-i"], cpp),
            run(["ruff", "check", "--select=I", "--fix"], python),
            run(["ruff", "format"], python),
        ]
    else:
        passed = [
            run(["clang-format-22", "--dry-run", "--Werror"], cpp),
            run(["ruff", "check"], python),
            run(["ruff", "format", "--diff"], python),
            run(["mypy"], package),
            clang_tidy.check(ROOT, cpp),
        ]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
