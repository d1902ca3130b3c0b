"""qd.math, the decompositions and the algorithms."""

import numpy as np
import quadrants as qd
import quadrants.math as qm
from quadrants.math import mat2, mat3, mat4, vec2, vec3, vec4

from . import N, filled, mapped, options, reals


def _matrices(n, count=3):
    return filled(qd.Matrix.field(n, n, float, count), reals(count, n, n, seed=n))


def interpolation():
    @qd.func
    def blend(x, y):
        edges = qm.step(0.2, x) + qm.smoothstep(-1, 1, y) + 2 * qm.smoothstep(1, -1, x)
        return qm.mix(x, y, 0.3) + qm.clamp(x, -1, y) + edges

    return mapped(blend, reals(N), reals(N, seed=1))


def parts_of_numbers():
    @qd.func
    def parts(x):
        return qm.fract(x) + 10 * qm.sign(x) + qm.mod(x, 0.7) + qm.log2(abs(x))

    @qd.func
    def angles(x):
        return qm.degrees(x) + qm.radians(100 * x) + qm.pi * qm.e

    return mapped(parts, reals(N)), mapped(angles, reals(N))


def geometry():
    @qd.kernel
    def run(u: vec3, v: vec3) -> tuple[vec3, vec3, vec3, vec3, vec3]:
        ray, normal = qm.normalize(u), qm.normalize(v)
        numbers = vec3(qm.length(u), qm.distance(u, v), qm.dot(u, v))
        bent, lost = qm.refract(ray, normal, 0.7), qm.refract(ray, normal, 3.0)
        return numbers, qm.cross(u, v), qm.reflect(ray, normal), bent, lost

    return run([1, -1, 0.5], [0.1, 2, 0])


def infinities_and_nans():
    @qd.func
    def classify(x):
        return int(qm.isnan(x)) + 2 * int(qm.isinf(x))

    return mapped(
        classify, np.array([0, np.nan, qm.inf, -np.inf, 1e38], np.float32), dtype=np.int32
    )


def plane_rotations():
    @qd.kernel
    def run(angle: float) -> tuple[mat2, vec2, mat2, float]:
        turn = qm.rotation2d(angle)
        return turn, qm.vdir(angle), qm.inverse(turn + qm.eye(2)), qm.determinant(turn * 2)

    return run(0.6)


def space_transforms():
    @qd.kernel
    def run(a: float) -> tuple[mat4, mat4, mat4, mat4]:
        moved = qm.translate(a, 2, 3) @ qm.scale(2, a, 4)
        about = qm.rot_by_axis(vec3(1, 2, -1), a)
        return moved, about, qm.rot_yaw_pitch_roll(a, 0.2, -0.9), qm.rotation3d(a, 0.2, -0.9)

    return run(0.6)


def complex_numbers():
    @qd.kernel
    def run(z: vec2, w: vec2) -> tuple[vec4, vec4, vec4, vec4]:
        return (
            vec4(qm.cmul(z, w), qm.cdiv(z, w)),
            vec4(qm.cconj(z), qm.cinv(z)),
            vec4(qm.csqrt(z), qm.cexp(z)),
            vec4(qm.clog(z), qm.cpow(z, 3)),
        )

    return run([-0.8, 0.6], [2, -1]), run([0.5, -1.5], [0, 1])


def counting_bits():
    @qd.func
    def count(k):
        return qm.popcnt(k) * 10000 + qm.clz(k) * 100 + qm.ffs(k)

    return mapped(count, np.array([0, 1, 12, 255, -1, -256, 1 << 20], np.int32), dtype=np.int32)


@options(default_fp=qd.f64, default_ip=qd.i64)
def math_types_follow_the_defaults():
    return qm.vec2.field(shape=1), qm.ivec2.field(shape=1), qm.uvec2.field(shape=1)


def _singular_values(n):
    """Singular vectors are unique only up to sign, so what they rebuild is compared."""
    a, rebuilt = _matrices(n), qd.Matrix.field(n, n, float, 3)
    turns = qd.Vector.field(2, float, 3)

    @qd.kernel
    def run():
        for i in a:
            u, s, v = qd.svd(a[i])
            a[i], rebuilt[i] = s, u @ s @ v.transpose()
            turns[i] = [u.determinant(), v.determinant()]

    run()
    return a, rebuilt, turns


def svd_2x2():
    return _singular_values(2)


@options(default_fp=qd.f64)
def svd_3x3():
    return [x.to_numpy().astype(np.float32) for x in _singular_values(3)]


@options(default_fp=qd.f64)
def polar_decompositions():
    @qd.kernel
    def run(a: qd.template(), stretch: qd.template()):
        for i in a:
            a[i], stretch[i] = qd.polar_decompose(a[i] + 3 * qd.Matrix.identity(float, a.n))

    fields = [_matrices(n, 2) for n in (2, 2, 3, 3)]
    run(*fields[:2])
    run(*fields[2:])
    return [x.to_numpy().astype(np.float32) for x in fields]


@options(default_fp=qd.f64)
def symmetric_eigenproblems():
    @qd.kernel
    def run(a: qd.template(), values: qd.template()):
        for i in a:
            values[i], vectors = qd.sym_eig(a[i] + a[i].transpose())
            a[i] = abs(vectors)

    fields = []
    for n in (2, 3, 4):
        fields += [_matrices(n, 2), qd.Vector.field(n, float, 2)]
        run(*fields[-2:])
    return [x.to_numpy().astype(np.float32) for x in fields]


@options(default_fp=qd.f64)
def nearest_positive_definite():
    a = _matrices(3)

    @qd.kernel
    def run():
        for i in a:
            a[i] = qd.make_spd(a[i] + a[i].transpose())

    run()
    return a.to_numpy().astype(np.float32)


def general_eigenvalues():
    @qd.kernel
    def run(m: mat2) -> mat2:
        values, _vectors = qd.eig(m)
        return values

    return run(qd.Matrix([[1, 2], [3, 4]])), run(qd.Matrix([[1, -2], [3, 1]]))


def linear_systems():
    @qd.kernel
    def run(m: mat3, b: vec3) -> tuple[vec3, vec2]:
        return qd.solve(m, b), qd.solve(m[:2, :2], b.xy)

    return run(qd.Matrix([[0, 2, 1], [3, 1, -1], [1, 1, 4]]), [1, 2, 3])


def sorting_in_place():
    keys = filled(qd.field(float, N), reals(N))
    values = filled(qd.field(int, N), np.arange(N, dtype=np.int32))
    qd.algorithms.parallel_sort(keys, values)
    return keys, values
