"""The manual's shell blocks run, except for `make` and `pip`, whose arguments are checked."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from manual import PAGES, ROOT, blocks_of, pages_with, script_of
from scaling.test_mpi import OPEN_MPI

MAKEFILE = (ROOT / "Makefile").read_text()
EXTRAS = re.search(
    r"optional-dependencies\]\n(.*?)\n\[", (ROOT / "pyproject.toml").read_text(), re.S
)

# These build, install or take minutes, so each call is only written down.
PRELUDE = """set -e
note() { echo "${@@Q}" >>noted; }
make() { note make "$@"; }
pip() { note pip "$@"; }
"""


def source_of_program(recipe):
    """The code of the program to which a recipe passes ARGS."""
    (line,) = (line for line in recipe.splitlines() if "$(ARGS)" in line)
    if package := re.search(r"PYTHONPATH=(\S+) .*-m (\w+)", line):
        return "".join(path.read_text() for path in ROOT.glob(f"{package[1]}/{package[2]}/*.py"))
    return (ROOT / re.search(r"\S+\.(py|sh)", line)[0]).read_text()


def check_make(*words):
    targets = [word for word in words if "=" not in word]
    variables = dict(word.split("=", 1) for word in words if "=" in word)
    for target in targets:
        rule = re.search(rf"^{re.escape(target)}:.*\n((?:\t.*\n)*)", MAKEFILE, re.MULTILINE)
        assert rule, f"the Makefile has no target {target}"
        for name, value in variables.items():
            assert f"$({name})" in rule[1], f"make {target} takes no {name}"
            for word in value.split():
                if word.startswith(("src/", "tests/", "python/")):
                    assert (ROOT / word.partition("::")[0]).exists(), f"there is no {word}"
                elif word.startswith("--") and "-m pytest" not in rule[1]:
                    flag = word.partition("=")[0]
                    assert f'"{flag}"' in source_of_program(rule[1]), f"{target} has no {flag}"


def check_pip(verb, *packages):
    assert verb == "install"
    for extras in re.findall(r"lanewise\[(.*?)\]", " ".join(packages)):
        for extra in extras.split(","):
            assert f"\n{extra} = " in EXTRAS[0], f"there is no extra {extra}"


def check(command):
    program, *words = shlex.split(command)
    {"make": check_make, "pip": check_pip}[program](*words)


@pytest.mark.parametrize(
    "command",
    [
        "make demos",
        "make clean ARGS=x",
        "make test ARGS=tests/none",
        "make bench ARGS=--fastest",
        "make fuzz ARGS=--forever",
        "pip install 'lanewise[gui,metal]'",
    ],
)
def test_a_wrong_command_is_caught(command):
    with pytest.raises(AssertionError):
        check(command)


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_the_text_exist(page):
    for command in re.findall(r"`((?:make|pip install) [^`]+)`", PAGES[page]):
        check(command)


@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_blocks_run(page, tmp_path):
    for folder in ("benchmarks", "build", "examples", "tests", "tools"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    (tmp_path / "package").mkdir()
    for block in blocks_of(PAGES[page], "python")[:1]:
        (tmp_path / "script.py").write_text(block.code)
        (tmp_path / "package/module.py").write_text(block.code)
    (tmp_path / "noted").touch()

    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", PRELUDE + script_of(PAGES[page], "sh")],
        cwd=tmp_path,
        env=os.environ | OPEN_MPI | {"PATH": path, "SDL_VIDEODRIVER": "dummy"},
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    for command in (tmp_path / "noted").read_text().splitlines():
        check(command)
