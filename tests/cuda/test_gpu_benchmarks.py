"""The programs of the GPU benchmarks, at tiny sizes. Nothing here looks at a time."""

import functools
import shutil
import subprocess
import sys
import types

import numpy as np
import pytest
from cuda_sim import arrays, driver

WORKLOADS = "mandelbrot nbody black_scholes sdf polar mpm histogram saxpy dot jacobi spmv".split()
# Most sizes are then no multiple of a block.
SCALE = 3 / 4096
# MPM needs 16 cells a side to keep its particles off the edge, and Mandelbrot needs enough pixels
# for its share of outliers.
LARGER_SCALES = {"mpm": 1 / 256, "mandelbrot": 1 / 256}


@pytest.fixture(params=WORKLOADS)
def check(request, module):
    """Checks a contender's version of each workload against NumPy."""
    (workload,) = (w for w in module("workloads").KERNELS if w.name == request.param)

    def check(kernels):
        inputs = workload.inputs(LARGER_SCALES.get(workload.name, SCALE))
        expected = workload.reference(**inputs)
        case = getattr(kernels, workload.name)(**inputs)
        # A second run shows that accumulators are cleared. Only saxpy builds on its last result.
        for _ in range(2 if workload.name in ("mpm", "histogram", "dot") else 1):
            case.run()
        for actual, wanted in zip(case.outputs(), expected, strict=True):
            assert workload.tolerance.complaint(np.asarray(actual), wanted) is None

    return check


def test_lanewise(cuda, module, check):
    check(module("contenders.lanewise_kernels"))


def test_pytorch_on_the_cpu(module, check, monkeypatch, request):
    import torch

    kernels = module("contenders.torch_kernels")
    monkeypatch.setattr(kernels, "DEVICE", "cpu")
    # Its threads would spin at each of many small operations while other tests hold the cores.
    request.addfinalizer(functools.partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(1)
    check(kernels)


class SimulatedArray(arrays.Array):
    get, fill = arrays.Array.numpy, arrays.Array.assign


class SimulatedModule:
    def __init__(self, code, options):
        # CuPy adds the flushing of denormals.
        command = ["nvcc", "--ptx", "--x=cu", "--ftz=true", *options, "-o", "/dev/stdout", "-"]
        ptx = subprocess.run(command, input=code, stdout=subprocess.PIPE, text=True, check=True)
        self.handle = driver.load_module(ptx.stdout)

    def get_function(self, name):
        return functools.partial(self.launch, name)

    def launch(self, name, grid, block, arguments):
        driver.launch(self.handle, name, *arguments, grid=grid, block=block)


SIMULATED_CUPY = types.SimpleNamespace(
    asarray=SimulatedArray,
    RawModule=SimulatedModule,
    cuda=types.SimpleNamespace(
        Device=lambda: types.SimpleNamespace(attributes={"MultiProcessorCount": 1})
    ),
)


@pytest.mark.unsanitized  # nvcc crashes with ASan preloaded.
def test_cuda_cpp(cuda, module, check, monkeypatch):
    if cuda.simulated:
        if not shutil.which("nvcc"):
            pytest.skip("it needs nvcc, from the CUDA toolkit")
        monkeypatch.setitem(sys.modules, "cupy", SIMULATED_CUPY)
    check(module("contenders.cuda_kernels"))


def test_table_judges_each_workload_by_the_cuda_cpp(module):
    run_gpu, wrong = module("run_gpu"), module("process").Failure("wrong", "")
    times = [(1.1e-3, 1e-3, 11e-3), (4e-6, 2e-6, 8e-6), (1e-3, wrong, 2e-3)]
    measured = {w: dict(zip(run_gpu.TITLES, row)) for w, row in zip(run_gpu.WORKLOADS, times)}
    lines = run_gpu.times_table(measured).splitlines()[2:6]
    assert [[cell.strip() for cell in line.split("|")[2:8]] for line in lines] == [
        ["1100", "1000", "11000", "1.10x", "0.100x", "met"],
        ["4.00", "2.00", "8.00", "2.00x", "0.500x", "missed"],
        ["1000", "wrong", "2000", "n/a", "0.500x", "unverified"],
        ["", "", "", "n/a", "0.292x", ""],
    ]
