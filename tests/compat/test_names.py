"""The names that Taichi and Quadrants programs use."""

import importlib
import logging
import sys
import types

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
from lanewise.compat import _missing, _modules

PACKAGES = ("taichi", "quadrants")


@pytest.fixture(params=[*PACKAGES, "lanewise"])
def package(request, stand_ins, frontend):
    return importlib.import_module(request.param)


def test_names_are_lanewises_own(package):
    assert package.kernel is lw.kernel
    assert importlib.import_module(f"{package.__name__}.math") is lw.math
    assert lw.math.__name__ == lw.math.__spec__.name == "lanewise.math"
    assert package.cfg is lw.cfg
    names = {}
    exec(f"from {package.__name__} import *", names)
    assert names[f"{package.__name__.title()}TypeError"] is lw.LanewiseTypeError


def test_every_module_imports_and_is_an_attribute(package):
    for path in filter(None, _modules.SOURCES):
        module = importlib.import_module(f"{package.__name__}.{path}")
        assert module is eval(f"lw.{path}") is eval(f"package.{path}")
    assert package.lang.matrix.MatrixField is lw.MatrixField
    assert package.types.ndarray_type.NdarrayType is lw.types.NDArray


@pytest.mark.parametrize("prefix", ["Taichi", "Quadrants"])
def test_exceptions_have_aliases(prefix):
    for kind in "Compilation Syntax Name Type Index Runtime Assertion RuntimeType".split():
        ours = getattr(lw, f"Lanewise{kind}Error")
        assert getattr(lw, f"{prefix}{kind}Error") is ours
        assert getattr(lw.lang.exception, f"{prefix}{kind}Error") is ours


def test_each_missing_feature_is_named(package):
    for feature, names in _missing.FEATURES.items():
        for name in names.split():
            with pytest.raises(AttributeError, match=f"{name} is not supported yet.*{feature}"):
                eval(f"package.{name}")


@pytest.mark.parametrize("statement", ["import {}.aot", "from {} import aot", "import {}.aot.x"])
def test_importing_a_missing_feature_names_it(package, statement):
    with pytest.raises(ImportError, match="Lanewise has no ahead-of-time"):
        exec(statement.format(package.__name__))


def test_unknown_names_are_plain_errors(package):
    assert not hasattr(package, "kernal")
    assert not hasattr(package.lang.impl, "kernal")
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module(f"{package.__name__}.kernal")


def test_install_refuses_to_mix_with_the_real_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "taichi", types.ModuleType("taichi"))
    with pytest.raises(RuntimeError, match="taichi has been imported already"):
        lw.compat.install()


def test_init_checks_the_peers_version_and_options(stand_ins, frontend):
    ti = importlib.import_module("taichi")
    ti.init(ti.cpu, ti.f64, require_version="1.7.0", verbose=False, random_seed=4)
    assert (lw.cfg.default_fp, lw.cfg.random_seed) == (lw.f64, 4)
    with pytest.raises(RuntimeError, match=r"needs taichi 1\.8, but this is 1\.7\.4"):
        ti.init(require_version="1.8")
    with pytest.raises(KeyError, match="verbos"):
        ti.init(verbos=False)


def test_only_taichis_eigenvalues_descend(package):
    @package.kernel
    def decompose(a: lw.math.mat2) -> tuple[lw.math.vec2, lw.math.mat2]:
        return package.sym_eig(a)

    a = np.array([[2, 1], [1, 2]])
    values, vectors = (x.to_numpy() for x in decompose(a))
    assert_allclose(values, [3, 1] if package.__name__ == "taichi" else [1, 3], rtol=1e-6)
    assert_allclose(a @ vectors, vectors * values, rtol=1e-6)


def test_private_queries(frontend):
    assert lw.lang.impl.current_cfg() is lw.cfg
    assert lw.lang.impl.get_max_shared_memory_bytes(is_lowerbound_ok=True) == 0
    assert lw.lang.util.to_numpy_type(lw.u16) is np.uint16
    assert lw.lang.util.to_taichi_type(np.float64) is lw.f64
    assert lw.lang.util.to_taichi_type(np.bool_) is lw.u1
    assert not lw._lib.core.with_vulkan()
    assert lw._lib.core.GGUI_AVAILABLE
    assert lw.types.is_integral(lw.u8)
    assert not lw.types.is_signed(lw.u8)
    assert lw.is_extension_enabled(lw.extension.sparse)
    assert not lw.is_extension_enabled(lw.extension.mesh)
    assert lw.rgb_to_hex(lw.hex_to_rgb(0x3366FF)) == 0x3366FF
    assert lw.rgb_to_hex([np.array([2, np.nan]), 0, 0.5]).tolist() == [0xFF007F, 0x7F]


def test_copies_into_external_arrays(frontend):
    values = np.arange(24, dtype=np.float32).reshape(4, 3, 2)
    matrices, vectors = lw.Matrix.field(3, 2, lw.f32, 4), lw.Vector.ndarray(2, lw.f32, (4, 3))
    scalars = lw.field(lw.f32, values.shape)
    for source in (matrices, vectors, scalars):
        source.from_numpy(values)
    outs = np.zeros((3, *values.shape))
    lw._kernels.tensor_to_ext_arr(scalars, outs[0])
    lw._kernels.matrix_to_ext_arr(matrices, outs[1], False)
    lw._kernels.ndarray_matrix_to_ext_arr(vectors, outs[2], 1, True)
    assert_array_equal(outs, [values] * 3)
    planar = np.zeros((2, 4, 3))
    lw._kernels.ndarray_matrix_to_ext_arr(vectors, planar, 0, True)
    assert_array_equal(planar, np.moveaxis(values, 2, 0))
    with pytest.raises(ValueError, match="shape"):
        lw._kernels.ndarray_to_ext_arr(vectors, planar)


def test_log_functions_write_and_can_be_replaced(frontend, caplog, monkeypatch):
    lw._logging.warn("{} left", 3)
    lw._logging._get_logging(lw.TRACE)("hidden")
    assert caplog.record_tuples == [("lanewise", logging.WARNING, "3 left")]
    monkeypatch.setitem(vars(lw._logging), "warn", print)
    assert lw._logging.warn is print
