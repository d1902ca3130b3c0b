"""Vectors, matrices and structs."""

import numpy as np
import quadrants as qd
from quadrants.math import ivec3, mat2, mat3, vec2, vec3, vec4

from . import N, filled, reals

A = reals(3, 3).tolist()
U, V = [1.0, -2.0, 0.5], [0.25, 3.0, -1.0]


def entries_are_promoted():
    @qd.kernel
    def run(k: int) -> tuple[vec2, vec2, vec2]:
        mixed, whole, cast = qd.Vector([k, 0.5]), qd.Vector([k, 2]), qd.Vector([k, 2], qd.f32)
        mixed[0], whole[0], cast[0] = 1.5, 1.5, 1.5
        return mixed, whole, cast

    return run(1)


def types_construct_from_pieces():
    @qd.kernel
    def run(x: float) -> tuple[vec4, vec4, ivec3, mat2, mat2]:
        return (
            vec4(x),
            vec4(1, vec2(x, 2), 3),
            ivec3(x, -x, 0),
            mat2(1, x, 3, 4),
            mat2([x, 0], [1, 2]),
        )

    return run(2.5)


def named_constructors():
    @qd.kernel
    def run(x: float) -> tuple[mat2, mat2, vec3, mat2, mat2]:
        v, w = vec2(x, 1), qd.Vector.one(float, 2) + qd.Vector.zero(float, 2)
        plain = qd.Matrix.identity(float, 2) + qd.Matrix.one(float, 2, 2)
        rows, cols = qd.Matrix.rows([v, w * 3]), qd.Matrix.cols([v, w * 3])
        return plain, qd.Matrix.diag(2, x), qd.Vector.unit(3, 1), rows, cols

    return run(2.5)


def operators_are_elementwise():
    @qd.kernel
    def run(m: mat3, u: vec3, v: vec3) -> tuple[mat3, vec3, vec3]:
        return m * m - 1 / (m + 3), u**2 % v + u // v, qd.max(u, v, 0.4) + abs(-u) * qd.sin(v)

    return run(qd.Matrix(A), U, V)


def comparisons_are_elementwise():
    @qd.kernel
    def run(u: vec3, v: vec3) -> tuple[ivec3, vec3, int, int, int]:
        return u < v, qd.select(u > 0, u, v), (u < v).any(), all(u < 2), any(u == v)

    return run(U, V)


def products():
    @qd.kernel
    def run(m: mat3, u: vec3) -> tuple[mat3, vec3, vec3, vec2]:
        wide = qd.Matrix([[1, 0, 2], [0, -1, 1]])
        return m @ m.transpose(), m @ u, u @ m, wide @ m @ u

    return run(qd.Matrix(A), U)


def vector_products():
    @qd.kernel
    def run(u: vec3, v: vec3) -> tuple[float, vec3, float, mat3]:
        return u.dot(v), u.cross(v), u.xy.cross(v.xy), u.outer_product(v)

    return run(U, V)


def norms():
    @qd.kernel
    def run(u: vec3) -> tuple[vec4, vec3, vec3]:
        lengths = vec4(u.norm(), u.norm(1.0), u.norm_sqr(), u.norm_inv(0.5))
        return lengths, u.normalized(), u.normalized(1.0)

    return run(U)


def summaries():
    @qd.kernel
    def run(m: mat3) -> tuple[vec4, float, ivec3]:
        shape = ivec3(m.n, m.m, qd.static(len(m.get_shape())))
        return vec4(m.sum(), m.min(), m.max(), m.trace()), m.frobenius_inner(m + 1), shape

    return run(qd.Matrix(A))


def determinants_and_inverses():
    @qd.kernel
    def run(m: qd.types.ndarray(element_dim=2), out: qd.types.ndarray()):
        for i in m:
            out[i] = m[i].determinant()
            m[i] = m[i].inverse()

    results = []
    for n in (2, 3, 4):
        m, out = reals(2, n, n) + 4 * np.eye(n, dtype=np.float32), np.zeros(2, np.float32)
        run(m, out)
        results += [m, out]
    return results


def large_inverse():
    m = filled(qd.Matrix.field(6, 6, float, ()), reals(6, 6) + 6 * np.eye(6, dtype=np.float32))

    @qd.kernel
    def run():
        for _ in range(1):
            m[None] = m[None].inverse()

    run()
    return m


def runtime_component_indices():
    x = qd.Matrix.field(2, 2, int, N)

    @qd.kernel
    def run():
        for i in x:
            v = qd.Vector([10, 20, 30])
            v[i % 3] += i
            x[i][i % 2, i // 2 % 2] = v[(i * i) % 3]

    run()
    return x


def local_stack():
    @qd.kernel
    def reverse_digits(a: qd.types.ndarray()):
        for i in a:
            stack, depth, n = qd.Vector.zero(int, 10), 0, a[i]
            while n > 0:
                stack[depth] = n % 10
                depth += 1
                n //= 10
            for k in range(depth):
                n = n * 10 + stack[k]
            a[i] = n

    a = np.arange(N, dtype=np.int32) ** 7
    reverse_digits(a)
    return a


def slices_read_and_write():
    @qd.kernel
    def run(given: mat3, j: int) -> tuple[mat3, vec3, mat2]:
        m = given
        m[0, :] = m[:, j] * 2
        column = m[:, 2]
        column[1:] = vec2(7, 8)
        return m, column, m[:2, ::2]

    return run(qd.Matrix(A), 1)


def swizzles_read_and_write():
    @qd.kernel
    def run(u: vec3) -> tuple[vec4, vec3]:
        v = vec4(u.zyx, u.r)
        v.xw = v.pt
        v.g += 10
        return v, u.xxy

    return run(U)


def casts_and_fill():
    @qd.kernel
    def run(u: vec3) -> tuple[vec3, vec3, vec3]:
        v = u
        v.fill(4)
        return (u * 1.7).cast(int), float(int(u * 2.6)) / 2, v

    return run(U)


def arithmetic_in_python():
    m, u = qd.Matrix(A), qd.Vector(U)
    u.y = 5
    return m @ u, (u * 2 - 1).zx, float(u.norm()), u.cross(qd.Vector(V)), m.transpose(), m.n


def structs_default_to_zero():
    Hit = qd.types.struct(t=float, normal=vec3, index=int)

    @qd.kernel
    def run(t: float) -> Hit:
        hit = Hit(t, index=3)
        copy = hit
        copy.normal.y = 1
        hit.t += copy.normal.sum()
        return hit

    hit = run(2)
    return hit.t, hit.normal, hit.index


def struct_methods_change_self():
    @qd.dataclass
    class Ball:
        position: vec2
        speed: vec2

        @qd.func
        def move(self, dt):
            self.position += dt * self.speed

        @qd.func
        def energy(self):
            return self.speed.norm_sqr() / 2

    balls = Ball.field(shape=N)
    balls.speed.from_numpy(reals(N, 2))

    @qd.kernel
    def run() -> float:
        total = 0.0
        for i in balls:
            balls[i].move(0.5)
            total += balls[i].energy()
        return total

    return run(), balls.position


def structs_nest_and_pass_by_value():
    Ray = qd.types.struct(origin=vec3, direction=vec3)
    Path = qd.types.struct(ray=Ray, length=qd.f32)

    @qd.func
    def end_of(path):
        path.ray.origin += path.length * path.ray.direction
        return path.ray.origin

    @qd.kernel
    def run(path: Path) -> vec3:
        return end_of(path) + path.ray.origin

    return run(Path(Ray(vec3(U), vec3(V)), 2))


def untyped_structs():
    @qd.kernel
    def run(x: float) -> float:
        s = qd.Struct(a=x, v=vec2(1, 2))
        s.v *= s.a
        return s.a + s.v.sum()

    return run(3), qd.Struct({"a": 1, "b": 2.5}).to_dict()
