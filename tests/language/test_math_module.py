"""`lw.math`, against the formulas of GLSL."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lanewise as lw

from .support import Array, N, assert_results, blank, reals

lm = lw.math


def smoothstep(a, b, x):
    t = np.clip((x - a) / (b - a), 0, 1)
    return t * t * (3 - 2 * t)


def test_scalar_functions(backend):
    @lw.kernel
    def kernel(x: Array, out: Array):
        for i in x:
            v = x[i]
            out[0, i], out[1, i] = lm.mix(2, 6, v), lm.clamp(v, -1, 0.5)
            out[2, i], out[3, i] = lm.clamp(v, 1, -1), lm.step(0.5, v)
            out[4, i], out[5, i] = lm.smoothstep(-1, 2, v), lm.smoothstep(2, -1, v)
            out[6, i], out[7, i] = lm.fract(v), lm.sign(v)
            out[8, i], out[9, i] = lm.mod(v, 2), lm.mod(v, -2)
            out[10, i], out[11, i] = lm.log2(abs(v) + 0.5), lm.degrees(v)
            out[12, i] = lm.radians(v)

    x = np.float32([*reals(N, -3, 3), 0, 0.5, -1, 2])
    out = blank((13, len(x)), "float32")
    kernel(x, out)
    ramps = [2 + 4 * x, x.clip(-1, 0.5), 0 * x - 1, x >= 0.5, smoothstep(-1, 2, x)]
    waves = [smoothstep(2, -1, x), x % 1, np.sign(x), x % 2, x % -2]
    scales = [np.log2(abs(x) + 0.5), np.degrees(x), np.radians(x)]
    assert_allclose(out, ramps + waves + scales, rtol=1e-5, atol=1e-5)


def test_geometry(backend):
    @lw.kernel
    def kernel(a: lw.types.ndarray(lm.vec3, 1), out: lw.types.ndarray(lm.vec3, 2)):
        for i in a:
            v, n = lm.normalize(a[i]), lm.vec3(0, 0.6, 0.8)
            out[0, i], out[1, i], out[2, i] = v, lm.cross(v, n), lm.reflect(v, n)
            out[3, i] = lm.refract(v, n, 1.5)
            out[4, i] = lm.vec3(lm.length(a[i]), lm.distance(a[i], n), lm.dot(a[i], n))

    a, n, out = reals((N, 3)), np.array([0, 0.6, 0.8]), blank((5, N, 3), "float32")
    kernel(a, out)
    length = np.linalg.norm(a, axis=1)
    v = a / length[:, None]
    cosine = (v @ n)[:, None]
    k = 1 - 1.5**2 * (1 - cosine**2)
    assert 0 < np.sum(k < 0) < N
    refracted = (k >= 0) * (1.5 * v - (1.5 * cosine + np.sqrt(abs(k))) * n)
    measures = np.c_[length, np.linalg.norm(a - n, axis=1), a @ n]
    assert_allclose(out, [v, np.cross(v, n), v - 2 * cosine * n, refracted, measures], atol=2e-5)


def test_functions_apply_to_each_component(frontend):
    @lw.func
    def cases(n):
        v = lm.vec3(-1.25, 0, n)
        special = lm.vec3(lm.nan, -lm.inf, n)
        blends = [lm.mix(v, 2 * v, 0.5), lm.mix(0, 4, v), lm.clamp(v, lm.vec3(-1, 1, 0), 2)]
        steps = [lm.step(0, v), lm.smoothstep(-2, 4, v), lm.fract(v), lm.sign(v), lm.mod(v, 2)]
        return blends + steps + [lm.isnan(special), lm.isinf(special), lm.floor(v), lm.max(v, 1)]

    v = np.array([-1.25, 0, 3])
    blends = [1.5 * v, 4 * v, [-1, 1, 2]]
    steps = [[0, 1, 1], smoothstep(-2, 4, v), v % 1, np.sign(v), v % 2]
    assert_results(cases, 3, [*blends, *steps, [1, 0, 0], [0, 1, 0], [-2, 0, 3], [1, 1, 3]])


def test_matrices_and_constants(frontend):
    @lw.func
    def cases(n):
        m = lm.mat2(n, 2, 3, 4)
        matrices = [lm.eye(3), lm.determinant(m), lm.inverse(m), lm.rotation2d(0.5 * n)]
        return matrices + [lm.vdir(0.5 * n), lm.pi * n, lm.e * n, lm.uvec2(-n) > 0, lm.mat4(n)]

    c, s = np.cos(0.5), np.sin(0.5)
    matrices = [np.eye(3), -2, np.linalg.inv([[1, 2], [3, 4]]), [[c, -s], [s, c]]]
    assert_results(cases, 1, [*matrices, [c, s], np.pi, np.e, [1, 1], np.ones((4, 4))])


def test_core_functions_reappear(frontend):
    names = "sin cos tan asin acos tanh exp log sqrt floor ceil round".split()
    functions = [getattr(lm, name) for name in names]

    @lw.func
    def cases(n):
        return [f(0.3 * n) for f in functions] + [lm.atan2(n, 0.5), lm.pow(0.5, n), lm.min(n, 1)]

    unary = [np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.tanh, np.exp, np.log, np.sqrt]
    assert_results(cases, 2, [*(f(0.6) for f in unary), 0, 1, 1, np.arctan2(2, 0.5), 0.25, 1])


@pytest.mark.parametrize("wide", [False, True])
def test_types_follow_the_defaults(frontend, wide):
    @lw.kernel
    def kernel(x: lw.f64, n: lw.i64) -> tuple[lw.f64, lw.f64, lw.i64, lw.u64]:
        return lm.vec4(x).w, lm.mat3(x)[2, 2], lm.ivec2(n).y, lm.uvec3(-n).z

    frontend.init(default_fp=lw.f64 if wide else lw.f32, default_ip=lw.i64 if wide else lw.i32)
    tenth = 0.1 if wide else float(np.float32(0.1))
    n, modulus = 2**40 + 3, 2 ** (64 if wide else 32)
    assert kernel(0.1, n) == (tenth, tenth, n % modulus, -n % modulus)
