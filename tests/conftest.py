"""Fixtures that start Lanewise on each of its back ends."""

import contextlib
import os
import sys
import warnings

import pytest

import lanewise as lw

WIDTHS = (1, 4, 8, 16)

# As variables, these reach the programs that tests start too. The user's cache stays untouched.
os.environ["LANEWISE_OFFLINE_CACHE"] = "0"
os.environ["LANEWISE_VERIFY_PASSES"] = "1"


class Backend:
    """One way of running kernels: the reference interpreter, or compiled code of a SIMD width."""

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
            self.init()
            try:
                yield self
            finally:
                lw.reset()


INTERPRETER = Backend(None)
COMPILED = [Backend(width) for width in WIDTHS]


@pytest.fixture(autouse=True, scope="session")
def own_cache_home(tmp_path_factory):
    """Catch the cache of a program that turns it on again."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=[INTERPRETER, *COMPILED], ids=str)
def backend(request):
    """Run the test on the interpreter and at every SIMD width."""
    with request.param.running() as started:
        yield started


@pytest.fixture(params=COMPILED, ids=str)
def compiled(request):
    """Run the test at every SIMD width, for work that is too long for the interpreter."""
    with request.param.running() as started:
        yield started


@pytest.fixture(params=[Backend(8)], ids=str)
def device(request):
    """Run the test once on each kind of device, for whole programs and for long lists of cases."""
    with request.param.running() as started:
        yield started


@pytest.fixture
def frontend():
    """Run the test once, for rules that are settled before any code is generated."""
    with INTERPRETER.running() as started:
        yield started


@pytest.fixture
def stand_ins(monkeypatch):
    """Make `import taichi` and `import quadrants` give Lanewise, for this test alone."""
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    lw.compat.install()
    yield
    for name in [name for name in sys.modules if name.split(".")[0] in ("taichi", "quadrants")]:
        del sys.modules[name]
