"""Fixtures that start Lanewise on each of its back ends."""

import contextlib
import importlib
import os
import sys
import warnings
from pathlib import Path

import pytest
from cuda_sim import driver as cuda_sim

import lanewise as lw

ROOT = Path(__file__).resolve().parents[1]
WIDTHS = (1, 4, 8, 16)
HAS_REAL_GPU = os.environ.get("LANEWISE_TEST_GPU") == "1"

# As variables, these reach the programs that tests start too. The user's cache stays untouched.
os.environ["LANEWISE_OFFLINE_CACHE"] = "0"
os.environ["LANEWISE_VERIFY_PASSES"] = "1"


class Backend:
    """One way of running kernels: the reference interpreter, or compiled code of a SIMD width."""

    is_gpu = False
    simulated = False

    def __init__(self, width):
        self.width = width
        self.interpreted = width is None

    def __str__(self):
        return "interpreter" if self.interpreted else f"width{self.width}"

    def init(self, **options):
        """Start Lanewise afresh on this back end, with further `lw.init` options."""
        if self.interpreted:
            own = {"_interpret": True}
        else:
            own = {"simd_width": self.width, "_always_vectorize": True}
        lw.init(arch=lw.cpu, **{**own, **options})

    @contextlib.contextmanager
    def running(self):
        """Keep Lanewise started, and make an error of any warning that no test expects."""
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", "CUDA initialization")  # PyTorch, of the stand-in.
            self.init()
            try:
                yield self
            finally:
                lw.reset()


class CudaBackend(Backend):
    """CUDA, on the stand-in driver unless LANEWISE_TEST_GPU=1."""

    is_gpu = True
    simulated = not HAS_REAL_GPU

    def __init__(self):
        super().__init__(width=1)

    def __str__(self):
        return "cuda-simulated" if self.simulated else "cuda"

    def init(self, **options):
        if self.simulated:
            cuda_sim.load()
        lw.init(arch=lw.cuda, enable_fallback=False, **options)

    @contextlib.contextmanager
    def running(self):
        try:
            with super().running():
                # Most tests pass NumPy arrays, which are staged.
                warnings.filterwarnings("ignore", ".* copies it", lw.PerformanceWarning)
                yield self
        finally:
            if self.simulated and (fault := cuda_sim.last_fault()):
                cuda_sim.clear_fault()
                pytest.fail(f"the simulated GPU has faulted: {fault}")


INTERPRETER = Backend(None)
CUDA = CudaBackend()
COMPILED = [Backend(width) for width in WIDTHS]


@pytest.fixture(autouse=True, scope="session")
def own_cache_home(tmp_path_factory):
    """Catch the cache of a program that turns it on again."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=[INTERPRETER, *COMPILED, CUDA], ids=str)
def backend(request):
    """Run the test on the interpreter, at every SIMD width and on CUDA."""
    with request.param.running() as started:
        yield started


@pytest.fixture(params=[*COMPILED, CUDA], ids=str)
def compiled(request):
    """Run the test at every SIMD width and on CUDA, for work too long for the interpreter."""
    with request.param.running() as started:
        yield started


@pytest.fixture(params=[INTERPRETER, *COMPILED], ids=str)
def cpu_backend(request):
    """As `backend`, for what only the CPU promises."""
    with request.param.running() as started:
        yield started


@pytest.fixture(params=COMPILED, ids=str)
def cpu_compiled(request):
    """As `compiled`, for what only the CPU promises."""
    with request.param.running() as started:
        yield started


@pytest.fixture(params=[Backend(8), CUDA], ids=str)
def cpu_and_cuda(request):
    """Run the test at one SIMD width and on CUDA, for long lists of small cases."""
    with request.param.running() as started:
        yield started


# Whole programs take minutes on the stand-in driver.
@pytest.fixture(params=[Backend(8), CUDA] if HAS_REAL_GPU else [Backend(8)], ids=str)
def device(request):
    """Run the test once on each kind of device, for whole programs and for long lists of cases."""
    with request.param.running() as started:
        yield started


@pytest.fixture(params=[CUDA], ids=str)
def cuda(request):
    """Run the test on CUDA alone."""
    with request.param.running() as started:
        yield started


@pytest.fixture
def sim(cuda):
    """Run the test on CUDA, and give it the controls of the stand-in driver."""
    if not cuda.simulated:
        pytest.skip("it steers the stand-in driver")
    warnings.simplefilter("error")
    return cuda_sim


@pytest.fixture
def frontend():
    """Run the test once, for rules that are settled before any code is generated."""
    with INTERPRETER.running() as started:
        yield started


@pytest.fixture
def module(monkeypatch):
    """A function that imports an example, or a module of the benchmarks, by name."""
    for folder in ("benchmarks", "examples", "examples/classic"):
        monkeypatch.syspath_prepend(ROOT / folder)
    return importlib.import_module


@pytest.fixture
def stand_ins(monkeypatch):
    """Make `import taichi` and `import quadrants` give Lanewise, for this test alone."""
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    for kind, members in lw.compat._members._MEMBERS.items():
        for name, member in members.items():
            monkeypatch.setattr(kind, name, member, raising=False)
    lw.compat.install()
    yield
    for name in [name for name in sys.modules if name.split(".")[0] in ("taichi", "quadrants")]:
        del sys.modules[name]
