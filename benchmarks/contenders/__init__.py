"""The workloads as each contender runs them.

A module here has `start(threads, cache)`, called before each workload is set up, and one function
per workload. `cache` is an empty folder, for a contender whose disk cache cannot be turned off.
"""

import importlib
import sys
from collections.abc import Callable
from typing import NamedTuple

PEERS = ("quadrants", "taichi", "numba", "warp")
CONTENDERS = ("lanewise", *PEERS)
# With the module of each.
ON_GPU = {"lanewise_cuda": "lanewise_kernels", "cupy": "cuda_kernels", "torch": "torch_kernels"}


class Case(NamedTuple):
    """A workload that is ready to run.

    Attributes:
        run: Does the work that is timed, and returns when it is finished. On a GPU, it may
            return once the work is queued.
        outputs: Returns the list of results as NumPy arrays.
        before: Does, ahead of each run, work that is not timed.
    """

    run: Callable
    outputs: Callable
    before: Callable = lambda: None


class Subscripted:
    """Makes `x[a, b]` stand for `function(a, b)`."""

    def __init__(self, function):
        self.function = function

    def __getitem__(self, arguments):
        return self.function(*arguments)


def pose_as_lanewise(package):
    """Make `import lanewise` give `package`, so that one source runs under either."""
    module = sys.modules["lanewise"] = importlib.import_module(package)
    sys.modules |= {"lanewise.math": module.math, "lanewise.types": module.types}
    if package == "taichi":  # It lacks the annotations without calls.
        module.Template = module.template()
        module.types.NDArray = Subscripted(module.types.ndarray)


def load(contender, family="kernels"):
    """Return the module that holds a family of workloads for `contender`."""
    if contender in ON_GPU:
        return importlib.import_module(f"{__name__}.{ON_GPU[contender]}")
    if contender in ("numba", "warp", "ispc"):
        return importlib.import_module(f"{__name__}.{contender}_{family}")
    pose_as_lanewise(contender)
    return importlib.import_module(f"{__name__}.lanewise_{family}")
