"""The benchmarks' programs and their checks. Nothing here looks at a time."""

import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"
WORKLOADS = "mandelbrot nbody black_scholes sdf polar mpm histogram saxpy dot jacobi spmv".split()


@pytest.fixture
def module(monkeypatch):
    """Imports a module of the benchmarks by name."""
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module


@pytest.mark.parametrize("name", WORKLOADS)
def test_workload_matches_numpy(module, name):
    (workload,) = (w for w in module("workloads").KERNELS if w.name == name)
    inputs = workload.inputs(1 / 64)
    expected = workload.reference(**inputs)
    kernels = module("contenders.lanewise_kernels")
    kernels.start(threads=2, cache=None)
    case = getattr(kernels, name)(**inputs)
    case.run()
    for actual, wanted in zip(case.outputs(), expected, strict=True):
        assert workload.tolerance.complaint(np.asarray(actual), wanted) is None


def test_tolerance_rejects_wrong_answers(module):
    tolerance = module("workloads").Tolerance(1e-3, outliers=0.01)
    expected = np.full(100, 10.0)
    index = np.arange(100)
    assert tolerance.complaint(expected + 0.009, expected) is None
    assert tolerance.complaint(expected + (index < 1), expected) is None
    assert "2.000%" in tolerance.complaint(expected + (index < 2), expected)
    assert "NaN" in tolerance.complaint(np.where(index < 1, np.nan, expected), expected)
    assert "shape" in tolerance.complaint(expected[:1], expected)


def test_ratio_is_to_the_fastest_peer_and_is_starred_when_one_fails(module):
    ratio_cell, wrong = module("table").ratio_cell, module("process").Failure("wrong", "")
    row = {"lanewise": 1.0, "quadrants": 9.0, "taichi": 8.0, "numba": 2.0, "warp": 20.0}
    assert ratio_cell([row]) == "2.00x"
    assert ratio_cell([row, row | {"numba": wrong}]) == "4.00x*"
    assert ratio_cell([row, row | {"lanewise": wrong}]) == "n/a"


def test_run_shows_a_missing_peer_as_failed(tmp_path):
    options = ["--quick", "--only", "jacobi", "--repeats", "1", "--contenders", "lanewise,numba"]
    command = [sys.executable, BENCHMARKS / "run.py", "--peers-python", tmp_path / "none", *options]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    (row,) = (line for line in result.stdout.splitlines() if line.startswith("| Jacobi"))
    _, lanewise, numba, ratio, _ = map(str.strip, row.strip("|").split("|"))
    assert lanewise.replace(".", "").isdigit()
    assert (numba, ratio) == ("failed", "n/a")
    assert "cannot run" in result.stdout
