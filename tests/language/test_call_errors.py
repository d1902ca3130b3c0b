"""Mistakes in declaring or calling a kernel."""

import numpy as np
import pytest

import lanewise as lw

from .support import Array


@lw.kernel
def scale(points: lw.types.ndarray(lw.math.vec2, 1), count: int, factor: lw.math.vec2):
    for i in range(count):
        points[i] *= factor


def test_wrong_argument_lists(frontend):
    points = np.ones((3, 2), np.float32)
    for args, keywords, cause in [
        ((points, 3), {}, "factor"),
        ((points, 3, [1, 2], 4), {}, "argument"),
        ((points, 3, [1, 2]), {"colour": 1}, "colour"),
        ((points, 3, [1, 2]), {"count": 1}, "count"),
    ]:
        with pytest.raises(lw.LanewiseSyntaxError, match=cause):
            scale(*args, **keywords)


GOOD = {"points": np.ones((3, 2), np.float32), "count": 3, "factor": [2, 2]}
BAD = {
    "float for an integer": ("count", 2.0, lw.LanewiseRuntimeTypeError),
    "text for an integer": ("count", "3", lw.LanewiseRuntimeTypeError),
    "short vector": ("factor", [1], (lw.LanewiseRuntimeError, ValueError)),
    "list for an array": ("points", [[1.0, 2.0]], lw.LanewiseRuntimeTypeError),
    "None for an array": ("points", None, lw.LanewiseRuntimeTypeError),
    "NumPy scalar": ("points", np.float32(1), lw.LanewiseRuntimeTypeError),
    "rank": ("points", np.ones((3, 3, 2), np.float32), ValueError),
    "element shape": ("points", np.ones((3, 3), np.float32), ValueError),
    "dtype": ("points", np.ones((3, 2), np.float64), ValueError),
    "object dtype": ("points", np.ones((3, 2), object), TypeError),
    "masked array": ("points", np.ma.ones((3, 2), np.float32), TypeError),
    "swapped bytes": ("points", np.ones((3, 2), ">f4"), BufferError),
    "misaligned": ("points", np.zeros(25, np.uint8)[1:].view("f4").reshape(3, 2), BufferError),
}


@pytest.mark.parametrize(("name", "value", "kind"), BAD.values(), ids=BAD)
def test_bad_argument_is_named_before_and_after_a_good_call(frontend, name, value, kind):
    good = {**GOOD, "points": GOOD["points"].copy()}
    for _ in range(2):
        with pytest.raises(kind, match=name):
            scale(**{**good, name: value})
        scale(**good)
    assert (good["points"] == 4).all()


def test_ndarray_of_the_wrong_type(frontend):
    @lw.kernel
    def kernel(cells: lw.types.ndarray(lw.f32, 1)):
        cells[0] = 1

    with pytest.raises(TypeError, match="cells"):
        kernel(lw.ndarray(lw.i32, 4))
    with pytest.raises(ValueError, match="cells"):
        kernel(lw.ndarray(lw.f32, (4, 4)))
    with pytest.raises(lw.LanewiseRuntimeTypeError, match="cells"):
        kernel(lw.field(lw.f32, shape=4))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [("size", "size"), ("size: str", "size"), ("*sizes: int", r"\*"), ("**sizes: int", r"\*\*")],
)
def test_bad_parameters(frontend, load, parameters, cause):
    with pytest.raises(lw.LanewiseCompilationError, match=cause):
        load(f"@lw.kernel\ndef kernel({parameters}):\n    pass").kernel(1)


def test_missing_and_misshapen_results(frontend):
    @lw.kernel
    def nothing(x: Array) -> int:
        x[0] = 1

    @lw.kernel
    def too_many(x: Array) -> tuple[int, int]:
        return x[0], x[0], x[0]

    for kernel in (nothing, too_many):
        with pytest.raises(lw.LanewiseCompilationError, match=r"(?i)return"):
            kernel(np.zeros(1, np.int32))


def test_func_cannot_be_called_from_python(frontend):
    @lw.func
    def double(n):
        return 2 * n

    with pytest.raises(lw.LanewiseSyntaxError, match=r"kernel|Python"):
        double(1)
