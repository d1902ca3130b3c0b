"""Lanewise, Numba, Triton and PyTorch each compile or run threads, in one process."""

import os

import pytest

# A Python that has the other three.
PYTHON = os.environ.get("PEERS_PYTHON", ".venv-peers/bin/python")

USES = """
    import warnings
    import numpy as np

    warnings.filterwarnings("ignore", module="triton")

    x = np.arange(10**6, dtype=np.float64)

    def use_lanewise(factor):
        import lanewise as lw

        @lw.kernel
        def total(x: lw.types.ndarray()) -> lw.f64:
            result = lw.f64(0)
            for i in x:
                result += x[i] * factor
            return result

        assert total(x) == x.sum() * factor

    def use_numba(factor):
        import numba

        @numba.njit(parallel=True)
        def total(x):
            result = 0.0
            for i in numba.prange(x.size):
                result += x[i] * factor
            return result

        assert total(x) == x.sum() * factor

    def use_triton(factor):
        global tl
        import triton
        import triton.language as tl
        from triton.backends.compiler import GPUTarget

        @triton.jit
        def scale(x, factor: tl.constexpr):
            tl.store(x, tl.load(x) * factor)

        signature = {"x": "*fp32", "factor": "constexpr"}
        source = triton.compiler.ASTSource(scale, signature, {"factor": factor})
        assert ".entry scale" in triton.compile(source, GPUTarget("cuda", 80, 32)).asm["ptx"]

    def use_torch(factor):
        import torch

        assert (torch.from_numpy(x) * factor).sum() == x.sum() * factor
"""


@pytest.mark.parametrize(
    "order", ["lanewise numba triton torch", "torch triton numba lanewise"], ids=["first", "last"]
)
def test_each_works_before_and_after_the_others(run, show, order):
    calls = [f"use_{name}({factor})" for factor in (2, 3) for name in order.split()]
    assert run(USES, *calls, "print('done')", python=PYTHON) == "done\n"
    show(f"loaded and run in the order {order}")
