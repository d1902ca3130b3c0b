import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(tmp_path):
    """A function that runs a program in a new process, as a user would, and returns stdout."""
    environment = {name: text for name, text in os.environ.items() if "LANEWISE" not in name}
    environment |= {
        "LANEWISE_OFFLINE_CACHE": "0",
        "PYTHONPATH": os.pathsep.join(
            str(ROOT / folder) for folder in ("python", "examples", "tests/runtime")
        ),
        "TRITON_CACHE_DIR": str(tmp_path),
    }

    def run_program(*parts, python=sys.executable):
        script = tmp_path / "program.py"
        script.write_text("\n".join(map(textwrap.dedent, parts)))
        done = subprocess.run(
            [python, script], env=environment, capture_output=True, text=True, timeout=900
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run_program


@pytest.fixture
def show(capsys):
    def show_figure(text):
        with capsys.disabled():
            print(f"\n{text} ", end="")

    return show_figure
