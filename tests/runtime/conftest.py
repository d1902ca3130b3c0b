"""Fixtures for the tests of the runtime and the call path."""

import gc
import os
import subprocess
import sys
import textwrap
import warnings

import pytest

import lanewise as lw
from lanewise import _core

SUITE_VARIABLES = ("LANEWISE_BLESS", "LANEWISE_OFFLINE_CACHE", "LANEWISE_VERIFY_PASSES")


@pytest.fixture(autouse=True)
def session(monkeypatch):
    """Start with the default options, whatever the environment, and expect no warning."""
    for name in os.environ:
        if name.startswith(("LANEWISE_", "QD_", "TI_")) and name not in SUITE_VARIABLES:
            monkeypatch.delenv(name)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        # PyTorch warns when it finds the stand-in CUDA driver, which another test may have loaded.
        warnings.filterwarnings("ignore", "CUDA initialization")
        lw.init()
        yield
        lw.reset()


@pytest.fixture
def new_buffers(session):
    """A function that counts the buffers made during the test that are still alive."""
    gc.collect()
    before = _core.live_buffers()
    return lambda: _core.live_buffers() - before


@pytest.fixture
def run_script(tmp_path):
    """A function that runs a program in a new process, expects a quiet exit, and returns stdout."""

    def run(source, status=0):
        script = tmp_path / "script.py"
        script.write_text("import numpy as np\nimport lanewise as lw\n" + textwrap.dedent(source))
        done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr) == (status, "")
        return done.stdout

    return run


@pytest.fixture
def run(request, run_script):
    """As `run_script`, for a program that goes on from the `PRELUDE` of the test's module."""
    prelude = textwrap.dedent(request.module.PRELUDE)
    return lambda body, **expected: run_script(prelude + textwrap.dedent(body), **expected)
