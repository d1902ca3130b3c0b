"""The benchmarks' programs and their checks. Nothing here looks at a time."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"
WORKLOADS = "mandelbrot nbody black_scholes sdf polar mpm histogram saxpy dot jacobi spmv".split()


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


def test_a_wrong_peer_counts_in_only_one_of_an_application_s_ratios(module):
    applications, wrong = module("applications"), module("process").Failure("wrong", "")
    times = {"lanewise": 1.0, "quadrants": 3.0, applications.REFERENCE: 5.0}

    def cells(faults):
        outcomes = {applications.APPLICATIONS[0]: applications.Outcome(times, faults)}
        row = applications.tabulate(outcomes).splitlines()[2]
        return [cell.strip() for cell in row.split("|")[2:7]]

    assert cells({}) == ["1000", "3000", "5000", "3.00x", "3.00x"]
    assert cells({"quadrants": wrong}) == ["1000", "wrong (3000)", "5000", "5.00x", "3.00x"]
    assert cells({"lanewise": wrong}) == ["wrong", "3000", "5000", "n/a", "n/a"]


def test_targets_and_chart_follow_the_times(module, tmp_path):
    settings = module("settings")
    row = dict.fromkeys(module("contenders").PEERS, 4.0)
    row |= {"lanewise": 1.0, settings.UNGUARDED: 0.8, settings.ONE_THREAD: 1.9, settings.AVX2: 2.0}
    kernels = dict.fromkeys(module("workloads").KERNELS, row)
    lines = module("targets").tabulate(kernels, {}, {("dot", 10): row}).splitlines()[2:]
    assert [" ".join(line.replace("|", " ").split()[-2:]) for line in lines] == [
        *("4.00x met", "4.00x missed", "2.00x missed", "4.00x met"),
        *("n/a unverified", "n/a unverified", "1.25x missed", "1.90x met", "0.53x met"),
    ]
    module("chart").save(tmp_path / "chart.svg", kernels, {}, "a machine")
    assert (tmp_path / "chart.svg").read_text().count(">4.0x<") == 11


def test_genesis_gets_no_time_for_states_that_differ(module):
    judge = module("genesis_steps").judge
    states = np.full((2, 1000, 3), 10.0)

    def ours(environments, error):
        positions = states.copy()
        positions[1, :environments, 2] += error
        outcomes = {
            "lanewise": {"position": positions, "seconds_step": 1.0},
            "quadrants": {"position": states, "seconds_step": 3.0},
        }
        return judge(outcomes)["lanewise"]

    assert ours(1000, 0.001) == ours(5, 0.1) == 1.0
    assert "position by 1e-02" in str(ours(11, 0.1))
    assert ours(1, np.nan).label == "wrong"
