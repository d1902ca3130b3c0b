"""What a GPU engineer would look for in the PTX of the benchmark kernels."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cuda_sim import driver

ROOT = Path(__file__).resolve().parents[2]

# A process asks only once what its card is, so each architecture needs its own.
EMIT = """
import sys
from pathlib import Path
sys.path[:0] = ["tests", "benchmarks"]
from cuda_sim import driver
driver.configure(compute_capability=int(sys.argv[1]))
import lanewise as lw
import workloads
from contenders import lanewise_kernels
lanewise_kernels.start_on_gpu()
for workload in (w for w in workloads.KERNELS if not w.variant_of):
    # A smaller MPM grid would fit in shared memory, which the real one does not.
    inputs = workload.inputs(1 / 4096) | ({"cells": 64} if workload.name == "mpm" else {})
    case = getattr(lanewise_kernels, workload.name)(**inputs)
    folder = Path(sys.argv[2], workload.name)
    folder.mkdir()
    driver.keep_ptx(folder)
    case.run()
    driver.keep_ptx(None)
"""


@pytest.fixture(scope="module", params=[75, 90], ids="sm_{}".format)
def capability(request):
    return request.param


@pytest.fixture(scope="module")
def files(capability, tmp_path_factory):
    """Each workload's PTX file."""
    if not driver.LIBRARY.exists():
        pytest.skip("it needs the stand-in driver, to choose the architecture")
    folder = tmp_path_factory.mktemp("ptx")
    subprocess.run([sys.executable, "-c", EMIT, str(capability), folder], cwd=ROOT, check=True)
    files = {file.parent.name: file for file in folder.glob("*/*.ptx")}
    assert len(files) == len(list(folder.glob("*/*.ptx"))) == 11
    return files


@pytest.mark.skipif(not shutil.which("ptxas"), reason="it needs ptxas, from the CUDA toolkit")
def test_assembles_with_few_registers_and_no_spills(capability, files, tmp_path):
    for name, file in files.items():
        assert f".target sm_{capability}" in file.read_text()
        command = ["ptxas", "-v", f"--gpu-name=sm_{capability}", "-o", tmp_path / "cubin", file]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        assert set(re.findall(r"(\d+) bytes spill", result.stderr)) == {"0"}, name
        assert max(map(int, re.findall(r"Used (\d+) registers", result.stderr))) <= 64, name


def test_instructions(files):
    def count(name, pattern):
        return len(re.findall(rf"\s{pattern}", files[name].read_text()))

    for name in files:
        assert count(name, r"call[. ]") == 0, name
        assert count(name, r"(ld|st)\.[bfsu]\d") == 0, f"{name} uses generic addresses"
        assert count(name, r"atom\S*\.cas") == 0, name
        assert count(name, r"(div|rem)\.[su]64|(div|sqrt)\.rn") == 0, name
        # libdevice's sine has a local array, for huge arguments.
        assert name == "sdf" or count(name, r"\.local") == 0, name

    # Inputs take the read-only path, and accesses that are proved in range carry no guard.
    for name, loads in {"jacobi": 4, "polar": 9}.items():
        assert count(name, r"ld\.global") == count(name, r"ld\.global\.nc") == loads, name
        assert count(name, "atom") == 0, name
    assert count("spmv", r"ld\.global\.nc") >= 5

    assert count("mpm", r"(atom|red)\S*\.global\.add\.f32") == 27
    assert count("histogram", r"(atom|red)\S*\.shared\.add") == 1
    # Five shuffles add up a warp and two more the block, which then makes one atomic.
    assert count("dot", r"shfl\.sync\.down") == 7
    assert count("dot", r"(atom|red)\S*\.add\.f") == 1
