"""Accuracy of the elementary functions, against NumPy in a wider type."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw

from .support import Array, N, blank, integers, reals

MAX_ULP = 4
SAMPLES = 1500
SPECIAL = [0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 1e30, -1e30, np.inf, -np.inf, np.nan]
MODES = pytest.mark.parametrize(
    ("dtype", "fast_math"), [("float32", True), ("float32", False), ("float64", True)]
)


def magnitudes(low, high, *, seed=0):
    """Return samples whose decimal exponent is uniform in [low, high)."""
    return 10 ** reals(SAMPLES, low, high, dtype="float64", seed=seed)


def signed(values):
    return values * np.random.default_rng(len(values)).choice([-1, 1], len(values))


def between(low, high):
    return reals(SAMPLES, low, high, dtype="float64", seed=1)


def unary_cases(dtype):
    """Map each name to its reference and to the samples that are hard for it."""
    top = np.log10(np.finfo(dtype).max) - 1
    positive = [magnitudes(1 - top, top), between(0.5, 2), 1 + signed(magnitudes(-7, -1))]
    near_zeros = np.arange(SAMPLES) * 7 * np.pi / 2
    angles = [between(-10, 10), signed(magnitudes(-10, 12)), near_zeros]
    unit = [between(-1, 1), signed(magnitudes(-20, 0)), signed(1 - magnitudes(-7, -1))]
    exponent = np.log(np.finfo(dtype).tiny) + 0.1, np.log(np.finfo(dtype).max) - 0.01
    return {
        "sin": (np.sin, angles),
        "cos": (np.cos, angles),
        "tan": (np.tan, angles),
        "asin": (np.arcsin, unit),
        "acos": (np.arccos, unit),
        "tanh": (np.tanh, [between(-10, 10), signed(magnitudes(-20, 3)), between(-1, 1)]),
        "exp": (np.exp, [between(*exponent), signed(magnitudes(-10, 1)), between(-1, 1)]),
        "log": (np.log, positive),
        "sqrt": (np.sqrt, positive),
        "rsqrt": (lambda x: 1 / np.sqrt(x), positive),
    }


def assert_within_ulps(name, actual, reference, *arguments):
    """Require NaN and infinity exactly. A result below the normal range may flush to zero."""
    with np.errstate(all="ignore"):
        exact = reference(*(a.astype(np.longdouble) for a in arguments))
        rounded = exact.astype(actual.dtype)
        error = abs(actual - exact) / np.spacing(abs(rounded))
    tiny = np.finfo(actual.dtype).tiny
    good = (error <= MAX_ULP) | (actual == rounded) | (np.isnan(actual) & np.isnan(rounded))
    good |= (abs(rounded) < tiny) & (abs(actual) < tiny)
    for k in np.flatnonzero(~good)[:1]:
        inputs = ", ".join(repr(float(a[k])) for a in arguments)
        pytest.fail(
            f"{name}({inputs}) is {actual[k]!r}, not {rounded[k]!r}: {error[k]:.1f} ulp "
            f"({np.sum(~good)} of {len(good)} samples are off)"
        )


def shuffled(x):
    """Mix the ranges along the last axis, so that one vector holds easy and hard lanes."""
    return np.ascontiguousarray(x[..., np.random.default_rng(0).permutation(x.shape[-1])])


@MODES
def test_functions_of_one_argument(backend, dtype, fast_math):
    cases = unary_cases(dtype)
    functions = [getattr(lw, name) for name in cases]

    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in range(x.shape[1]):
            for k, function in lw.static(enumerate(functions)):
                out[k, i] = function(x[k, i])

    backend.init(fast_math=fast_math)
    x = shuffled(np.array([np.concatenate([*s, SPECIAL]) for _, s in cases.values()], dtype))
    out = blank(x.shape, dtype)
    kernel(x, out)
    for k, (name, (reference, _)) in enumerate(cases.items()):
        assert_within_ulps(name, out[k], reference, x[k])
    if not fast_math:
        assert_array_equal(out[8][x[8] >= 0], np.sqrt(x[8][x[8] >= 0]))


@MODES
def test_functions_of_two_arguments(backend, dtype, fast_math):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in range(x.shape[2]):
            out[0, i] = lw.atan2(x[0, 0, i], x[0, 1, i])
            out[1, i] = x[1, 0, i] ** x[1, 1, i]
            out[2, i] = x[2, 0, i] / x[2, 1, i]

    wide = [signed(magnitudes(-18, 18)), signed(magnitudes(-18, 18, seed=2))[::-1]]
    plain = [between(-5, 5), between(-5, 5)[::-1]]
    huge = [magnitudes(36, 38.5), magnitudes(36, 38.5, seed=2)]
    powers = [
        [magnitudes(-3, 3), between(-12, 12)],
        [1 + signed(magnitudes(-5, -2)), between(-5000, 5000)],
        [signed(magnitudes(-1, 1)), np.round(between(-20, 20))],
    ]
    special = np.array(list(itertools.product(SPECIAL, repeat=2))).T
    groups = ([wide, plain, huge], powers, [wide, plain, huge])
    x = shuffled(np.array([np.concatenate([*group, special], axis=1) for group in groups], dtype))
    out = blank((3, x.shape[2]), dtype)
    backend.init(fast_math=fast_math)
    kernel(x, out)
    for k, reference in enumerate((np.arctan2, np.power, np.divide)):
        assert_within_ulps(reference.__name__, out[k], reference, *x[k])
    if not fast_math:
        normal = np.isfinite(out[2]) & (abs(out[2]) >= np.finfo(dtype).tiny)
        assert_array_equal(out[2][normal], x[2, 0][normal] / x[2, 1][normal])


def test_constant_exponents_and_reciprocals(backend):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            v = x[i]
            out[0, i], out[1, i], out[2, i] = v**0.5, v**1.5, v**-2
            out[3, i], out[4, i], out[5, i] = v**3.0, 1 / v, 1 / lw.sqrt(v)

    x = np.float32([*magnitudes(-12, 12), 0, np.inf, np.nan, -2])
    out = blank((6, len(x)), "float32")
    kernel(x, out)
    for row, exponent in zip(out, (0.5, 1.5, -2, 3, -1, -0.5), strict=True):
        assert_within_ulps("pow", row, np.power, x, np.full_like(x, exponent))


def test_integer_and_uniform_arguments(backend):
    @lw.kernel
    def kernel(x: Array, u: float, out: Array):
        for i in x:
            out[0, i], out[1, i], out[2, i] = lw.sqrt(x[i]), lw.exp(x[i]), lw.log(x[i])
            out[3, i], out[4, i], out[5, i] = u ** x[i], x[i] ** u, lw.sin(u) + lw.exp(u)

    x, out = integers(N, 1, 12), blank((6, N), "float32")
    kernel(x, 1.5, out)
    uniform = np.full(N, np.sin(1.5) + np.exp(1.5))
    assert_allclose(out, [np.sqrt(x), np.exp(x), np.log(x), 1.5**x, x**1.5, uniform], rtol=1e-6)


def test_callers_float_environment_is_left_alone(backend):
    @lw.kernel
    def kernel(x: Array):
        for i in x:
            x[i] = lw.exp(x[i])

    kernel(reals(N))
    smallest = np.uint32([1]).view(np.float32)
    assert (smallest * 2).view(np.uint32)[0] == 2, "denormals flush in the calling thread"


def test_functions_are_callable_from_python(frontend):
    for name, (reference, _) in unary_cases("float64").items():
        assert getattr(lw, name)(0.3) == pytest.approx(reference(0.3), rel=1e-6), name
    assert lw.atan2(1.0, -1.0) == pytest.approx(0.75 * np.pi)
    assert (lw.floor(-1.5), lw.ceil(-1.5), lw.abs(-2), lw.pow(2, 5)) == (-2, -1, 2, 32)
    assert (lw.min(3, 1, 2), lw.max(1, 3, 2)) == (1, 3)
    assert_allclose(lw.sqrt(lw.Vector([4.0, 9.0])).to_numpy(), [2, 3])


def test_unoptimized_rsqrt_takes_a_denormal(monkeypatch):
    monkeypatch.setenv("LANEWISE_OPTIMIZE", "0")
    lw.init(offline_cache=False)

    @lw.kernel
    def invert_root(x: lw.f32) -> lw.f32:
        return lw.rsqrt(x)

    assert invert_root(2.0**-130) == pytest.approx(2.0**65)
