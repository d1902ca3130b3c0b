"""`lw.dist` on real MPI ranks of this machine, which talk through shared memory."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
from lanewise.dist import _messages, _mpi

HERE = Path(__file__).parent
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm_rsh_agent": "false",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def mpiexec(ranks, *arguments):
    command = ["mpiexec", "-n", str(ranks), sys.executable, *map(str, arguments)]
    path = os.pathsep.join(map(str, [HERE.parent, HERE.parents[1] / "examples/mpi"]))
    variables = os.environ | OPEN_MPI | {"PYTHONPATH": os.pathsep.join([path, *sys.path])}
    return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)


def test_any_number_of_ranks_gives_the_result_of_one(tmp_path):
    results = {}
    for ranks in (1, 2, 3, 4):
        done = mpiexec(ranks, HERE / "on_each_rank.py", tmp_path / f"{ranks}.npz")
        assert done.returncode == 0, done.stderr
        results[ranks] = np.load(tmp_path / f"{ranks}.npz")
        assert_array_equal(results[ranks]["heat"], results[1]["heat"])
        assert_array_equal(results[ranks]["shear"], results[1]["shear"])
        assert results[ranks]["threads"] <= max(1, lw._core.available_processors() // ranks)
    # The layers slow down, but momentum is kept, and half of the fluid still goes each way.
    along = results[1]["shear"][..., 0]
    assert_allclose(along.mean(), 0, atol=1e-3)
    assert along.max() > 0.03 and along.min() < -0.03


def test_an_exception_on_one_rank_ends_the_job_with_its_message():
    program = """
import lanewise as lw
from mpi4py import MPI
grid = lw.dist.Grid((8,), comm=MPI.COMM_WORLD.Dup())
u = grid.field(lw.f32)
if grid.rank == 1:
    raise ValueError("the mesh is inside out")
grid.exchange(u)
"""
    done = mpiexec(2, "-c", program)
    assert done.returncode != 0
    assert "Rank 1 has failed" in done.stderr
    assert "ValueError: the mesh is inside out" in done.stderr


def test_ranks_share_the_disk_cache(tmp_path):
    script = tmp_path / "program.py"
    script.write_text("""
import sys
import lanewise as lw

@lw.kernel
def times(x: int, factor: lw.template()) -> int:
    return x * factor

lw.init(offline_cache=True, offline_cache_file_path=sys.argv[1])
grid = lw.dist.Grid((8,))
assert times(3, 2 + grid.rank) == 6 + 3 * grid.rank
assert grid.all_reduce(lw._core.compile_count()) == 2  # It also waits for the other's entry.
assert times(3, 3 - grid.rank) == 9 - 3 * grid.rank
assert lw._core.compile_count() == 1
""")
    done = mpiexec(2, script, tmp_path / "cache")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("is_cuda_aware", [False, True])
def test_only_memory_that_mpi_cannot_reach_is_staged(
    cpu_and_cuda, monkeypatch, request, is_cuda_aware
):
    monkeypatch.setenv("LANEWISE_MPI_CUDA", str(int(is_cuda_aware)))
    request.addfinalizer(_mpi.takes_device_memory.cache_clear)
    field = lw.field(lw.i32, (4, 6))
    piece = _messages.Piece.of(field, ((1, 3), (2, 5)))
    assert piece.is_staged == (cpu_and_cuda.is_gpu and not is_cuda_aware)
    assert (piece.address - field._address, piece.shape, piece.strides) == (32, (2, 3), (24, 4))
