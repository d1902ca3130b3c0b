"""`lw.init`, its options, and `lw.reset`."""

import dataclasses
import logging
import os
import re
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw


@lw.kernel
def third() -> float:
    one = 1
    return one / 3


def test_defaults():
    assert lw.cfg.arch is lw.cpu
    assert lw.cpu.name in ("x64", "arm64")
    assert (lw.cfg.default_fp, lw.cfg.default_ip) == (lw.f32, lw.i32)
    assert (lw.cfg.debug, lw.cfg.check_out_of_bound, lw.cfg.fast_math) == (False, None, True)
    assert 1 <= lw.cfg.cpu_max_num_threads <= len(os.sched_getaffinity(0))
    with pytest.raises(dataclasses.FrozenInstanceError):
        lw.cfg.debug = True


def test_kernels_recompile_under_new_defaults():
    lw.init(fast_math=False)
    assert third() == float(np.float32(1) / np.float32(3))
    lw.init(default_fp=lw.f64, default_ip=lw.i64, fast_math=False)
    assert third() == 1 / 3
    assert (lw.field(float, 1).dtype, lw.ndarray(int, 1).dtype) == (lw.f64, lw.i64)
    lw.sync()


@pytest.mark.parametrize("use", [third, lambda: lw.field(float, 2)], ids=["kernel", "field"])
def test_first_use_starts_with_the_defaults(use):
    lw.init(default_fp=lw.f64)
    lw.reset()
    lw.sync()
    assert lw.cfg is None
    use()
    assert lw.cfg.default_fp is lw.f32


@pytest.mark.parametrize(
    ("options", "kind", "cause"),
    [
        ({"fastmath": False}, KeyError, "did you mean fast_math"),
        ({"default_up": lw.u32}, KeyError, "default_ip"),
        ({"default_fp": lw.i32}, ValueError, "default_fp"),
        ({"default_ip": lw.i8}, ValueError, "i32 or i64"),
        ({"simd_width": 3}, ValueError, "1, 4, 8 or 16"),
        ({"cpu_max_num_threads": 0}, ValueError, "cpu_max_num_threads"),
        ({"cpu_max_num_threads": 4097}, ValueError, "4096"),
        ({"debug": "no"}, ValueError, "debug"),
        ({"random_seed": 0.5}, ValueError, "random_seed"),
        ({"log_level": "loud"}, ValueError, "log_level"),
        ({"arch": "cpu"}, TypeError, "lw.cpu"),
        ({"arch": lw.metal, "enable_fallback": False}, RuntimeError, "metal"),
        ({"require_version": "99.0"}, RuntimeError, "99.0"),
    ],
)
def test_a_bad_option_loses_nothing(options, kind, cause):
    x = lw.field(lw.i32, 1)
    x[0] = 5
    with pytest.raises(kind, match=cause):
        lw.init(**options)
    assert x[0] == 5


def test_hints_are_accepted():
    lw.init(device_memory_GB=2, offline_cache=False, opt_level=1, require_version=lw.__version__)
    assert (lw.cfg.device_memory_GB, lw.cfg.offline_cache) == (2, False)


def test_arch_falls_back_with_a_warning():
    lw.init(arch=[lw.metal, lw.cpu])
    with pytest.warns(lw.LanewiseWarning, match="metal or vulkan") as caught:
        lw.init(arch=[lw.metal, lw.vulkan])
    assert caught[0].filename == __file__
    assert lw.cfg.arch is lw.cpu


@pytest.mark.parametrize("prefix", ["LANEWISE", "QD", "TI"])
def test_variables_yield_to_keywords_except_for_arch(monkeypatch, prefix):
    for name, text in {"DEBUG": "1", "DEFAULT_FP": "64", "RANDOM_SEED": "7", "ARCH": "cpu"}.items():
        monkeypatch.setenv(f"{prefix}_{name}", text)
    lw.init(arch=lw.cuda, random_seed=3)
    assert (lw.cfg.debug, lw.cfg.default_fp, lw.cfg.random_seed) == (True, lw.f64, 3)
    monkeypatch.setenv(f"{prefix}_DEBUG", "maybe")
    with pytest.raises(ValueError, match=f"{prefix}_DEBUG"):
        lw.init()


def test_our_own_variable_wins(monkeypatch):
    monkeypatch.setenv("TI_SIMD_WIDTH", "8")
    monkeypatch.setenv("LANEWISE_SIMD_WIDTH", "4")
    lw.init()
    assert lw.cfg.simd_width == 4


def test_logging_level():
    lw.init(log_level=lw.ERROR)
    assert logging.getLogger("lanewise").level == logging.ERROR
    lw.set_logging_level(lw.WARN)
    assert logging.getLogger("lanewise").level == logging.WARNING


def test_the_version_is_the_projects():
    project = (Path(__file__).parents[2] / "pyproject.toml").read_text()
    assert re.search(r'^version = "(.*)"', project, re.MULTILINE)[1] == lw.__version__


def test_what_is_missing_says_so():
    with pytest.raises((AttributeError, NotImplementedError), match="not supported yet"):
        lw.root.quant_array(lw.i, 2)
