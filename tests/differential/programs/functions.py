"""Kernels, funcs and their arguments."""

import numpy as np
import quadrants as qd

from . import Array, N, filled, integers, mapped, reals


def arguments_by_keyword():
    @qd.kernel
    def line(x: float, slope: float, offset: "qd.i32") -> float:
        return slope * x + offset

    return line(2, offset=1, slope=0.25)


def globals_are_frozen_at_the_first_call():
    gain = 2

    @qd.kernel
    def amplify(x: int) -> int:
        return gain * x

    gain = 3
    first = amplify(1)
    gain = 4
    return first, amplify(1)


def vectors_and_matrices_by_value():
    @qd.kernel
    def apply(m: qd.math.mat2, v: qd.math.vec2) -> qd.math.vec2:
        return m @ v

    m = qd.Matrix([[1, 2], [3, 4]])
    return apply(m, qd.Vector([1, 1])), apply(m, [0.5, 2]), apply(m, np.array([2.0, -1.0]))


def templates_specialise_by_value():
    @qd.kernel
    def polynomial(x: int, coefficients: qd.template(), negate: qd.Template) -> int:
        total = 0
        for c in qd.static(coefficients):
            total = total * x + c
        return -total if qd.static(negate) else total

    return polynomial(3, (1, 2), False), polynomial(3, (1, 2, 3), False), polynomial(3, (1,), True)


def templates_take_funcs_and_types():
    @qd.func
    def halve(x):
        return x / 2

    @qd.func
    def square(x):
        return x * x

    @qd.kernel
    def twice(f: qd.template(), kind: qd.template(), x: float) -> float:
        return qd.cast(f(f(x)), kind)

    return twice(halve, qd.f32, 5), twice(square, qd.i32, 1.5)


def one_kernel_serves_fields_of_any_rank():
    @qd.kernel
    def number(x: qd.template()):
        for I in qd.grouped(x):
            x[I] = I.sum() * 10 + len(x.shape)

    fields = qd.field(int, 4), qd.field(float, (2, 3)), qd.Vector.field(2, int, (2, 1, 2))
    for x in fields:
        number(x)
    return fields


def extents_are_read_at_each_call():
    @qd.kernel
    def stamp(a: qd.types.NDArray[qd.i32, 2]):
        for i, j in a:
            a[i, j] = i * a.shape[1] + j + 100 * a.shape[0]

    arrays = np.zeros((2, 3), np.int32), qd.ndarray(qd.i32, (3, 4))
    for a in arrays:
        stamp(a)
    return arrays


def trailing_axes_form_elements():
    @qd.kernel
    def transform(m: qd.types.ndarray(qd.math.mat2, 1), v: qd.types.ndarray(element_dim=1)):
        for i in v:
            v[i] = m[i] @ v[i] + v.shape[0]

    v = reals(N, 2)
    transform(reals(N, 2, 2, seed=1), v)
    return v


def fortran_order_is_indexed_logically():
    @qd.kernel
    def shear(a: Array):
        for i, j in a:
            a[i, j] += 10 * i + j

    a = np.asfortranarray(reals(3, 4))
    shear(a)
    return a


def clamped_boundary():
    @qd.kernel
    def blur(a: qd.types.ndarray(boundary="clamp"), out: Array):
        for i, j in out:
            out[i, j] = a[i - 1, j] + a[i, j + 2]

    out = np.zeros((3, 4), np.float32)
    blur(reals(3, 4), out)
    return out


def optional_tensor():
    @qd.kernel
    def scale(x: qd.Tensor, weights: qd.Tensor):
        for i in range(x.shape[0]):
            x[i] = 2 * x[i] + i
            if qd.static(weights is not None):
                x[i] *= weights[i]

    x = qd.tensor(qd.f32, (N,))
    scale(x, None)
    scale(x, filled(qd.field(qd.f32, N), reals(N)))
    return x


def results_are_cast_to_their_annotations():
    @qd.kernel
    def run(x: float) -> tuple[qd.i8, qd.f32, qd.math.vec2, qd.math.mat2]:
        return int(100 * x), 3, qd.Vector([1, -2]), qd.Matrix([[x, 0], [1, 2]])

    @qd.kernel
    def nothing() -> None:
        pass

    return run(2.75), nothing()


def func_arguments_are_copies():
    @qd.func
    def spoil(v, k):
        v[0] = 100
        k += 1
        return v.sum() + k

    @qd.kernel
    def run() -> tuple[int, int, int]:
        v, k = qd.Vector([1, 2]), 3
        result = spoil(v, k)
        return result, v[0], k

    return run()


def template_parameters_bind_by_reference():
    x = filled(qd.field(int, N), integers(N))

    @qd.func
    def order(a: qd.template(), b: qd.template()):
        if a > b:
            a, b = b, a

    @qd.kernel
    def run() -> int:
        total = 0
        for i in x:
            pivot = 0
            order(x[i], pivot)
            total += pivot
        return total

    return run(), x


def func_annotations_cast():
    @qd.func
    def halve(k: qd.i32) -> qd.f32:
        return k // 2

    @qd.func
    def truncate(x) -> qd.i32:
        return x * 1.5

    @qd.func
    def both(x):
        return halve(x * 5) / 4 + truncate(x)

    return mapped(both, reals(N))


def func_defaults_keywords_and_stars():
    @qd.func
    def blend(a, b, share=0.25):
        return a + (b - a) * share

    @qd.func
    def calls(x):
        pair = [x, 1.0]
        return blend(x, 2) + blend(b=x, a=3, share=0.5) + blend(*pair)

    return mapped(calls, reals(N))


def funcs_return_several_values():
    @qd.func
    def split(x):
        whole = qd.floor(x, int)
        return whole, x - whole, qd.Vector([x, -x])

    @qd.func
    def rejoin(x):
        whole, rest, v = split(x)
        return whole * 10 + rest + v.max()

    return mapped(rejoin, reals(N))


def recursion_that_ends_statically():
    @qd.func
    def power(x, n: qd.template()):
        if qd.static(n == 0):
            return 1.0
        else:
            return x * power(x, n - 1)

    @qd.func
    def fifth(x):
        return power(x, 5)

    return mapped(fifth, reals(N))


def funcs_take_arrays_and_hold_parallel_loops():
    @qd.func
    def accumulate(source: qd.types.ndarray(), target: qd.template()):
        for i in target:
            target[i] += source[source.shape[0] - 1 - i]

    @qd.kernel
    def run(a: Array, x: qd.template()):
        accumulate(a, x)
        accumulate(a, x)

    x = qd.field(float, N)
    run(reals(N), x)
    return x


def real_funcs_recurse():
    @qd.real_func
    def fibonacci(n: qd.i32) -> qd.i32:
        if n < 2:
            return n
        return fibonacci(n - 1) + fibonacci(n - 2)

    return mapped(fibonacci, np.arange(N, dtype=np.int32), dtype=np.int32)


def real_funcs_return_from_loops():
    @qd.real_func
    def least_factor(n: qd.i32) -> qd.i32:
        for k in range(2, n):
            if n % k == 0:
                return k
        return n

    return mapped(least_factor, integers(N, low=2, high=200), dtype=np.int32)


def real_funcs_take_references():
    @qd.real_func
    def add_square(total: qd.ref(qd.f32), v: qd.math.vec2):
        total += v.dot(v)

    @qd.kernel
    def run(x: float) -> float:
        total = 1.0
        add_square(total, qd.math.vec2(x, 1))
        add_square(total, qd.math.vec2(2, x))
        return total

    return run(3)


def pyfuncs_run_on_both_sides():
    @qd.pyfunc
    def ramp(x):
        return qd.max(x, 0.0) * 2 + 1

    return float(ramp(1.5)), mapped(ramp, reals(N))


def plain_helpers_see_symbolic_values():
    def horner(x, coefficients):
        total = 0.0
        for c in coefficients:
            total = total * x + c
        return total + qd.sin(x)

    @qd.func
    def cubic(x):
        return horner(x, (1, -2, 0.5, 3))

    return mapped(cubic, reals(N))


def kernels_made_by_a_factory():
    def adder(step):
        @qd.kernel
        def add(x: int) -> int:
            return x + step

        return add

    return [adder(step)(10) for step in (1, 5)]
