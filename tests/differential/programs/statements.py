"""Variables, scopes, static evaluation and printing."""

import numpy as np
import quadrants as qd

from . import Array, N, filled, integers, mapped, printed, raises, reals


def first_assignment_fixes_the_type():
    @qd.kernel
    def run(x: float) -> tuple[float, float]:
        whole = 1
        whole += x
        whole = whole * x
        real: qd.f32 = 1
        real += x
        return whole, real

    return run(1.75)


def assignment_copies_vectors():
    x = qd.Vector.field(2, int, ())

    @qd.kernel
    def run() -> qd.math.ivec4:
        a = x[None]
        b = a
        a.x = 1
        b.y = 2
        return qd.math.ivec4(a, b)

    return run(), x


def blocks_are_scopes():
    @qd.func
    def halve(x):
        result = 0.0
        if x > 0:
            t = 3
            t += 0.9
            result = t
        else:
            t = 0.5
            t += x
            result = t
        return result

    return mapped(halve, reals(N))


def assigning_a_global_name_makes_a_local():
    @qd.kernel
    def run() -> int:
        N = 2
        N += 1
        return N

    return run(), N


def unpacking_reads_the_right_side_first():
    @qd.kernel
    def run(n: int) -> tuple[int, int, int]:
        a, b = qd.Vector([0, 1])
        c, _d = [n, n]
        qd.loop_config(serialize=True)
        for _ in range(n):
            a, b = b, a + b
        return a, b, c

    return run(10)


def chained_and_named_assignment():
    @qd.kernel
    def run(x: int) -> tuple[int, int, int]:
        a = b = x + 1
        a += 1
        c = (d := a * b) + d
        return a, b, c

    return run(2)


def static_conditional_expressions():
    @qd.kernel
    def run(wide: qd.template(), x: float) -> float:
        v = qd.Vector([x, x, x]) if qd.static(wide) else qd.Vector([x, 1.0, 0.0])
        return v.sum()

    return run(True, 2), run(False, 2)


def lists_splice_and_convert():
    x = qd.Vector.field(2, int, (2, 3))

    @qd.kernel
    def run():
        for i, j in x:
            index = [i, j]
            x[index] = [i + j, i * 10]

    run()
    return x


def containers_hold_runtime_values():
    @qd.func
    def lookup(x):
        table = {"near": x, "far": 10 * x}
        powers = [x**k for k in qd.static(range(1, 5)) if k != 2]
        squares = {k: x * k * k for k in (1, 2)}
        return table["far"] - table["near"] + powers[2] + squares[2] + len(powers)

    return mapped(lookup, reals(N))


def comprehensions_iterate_vectors():
    @qd.kernel
    def run(v: qd.math.vec3) -> qd.math.mat3:
        return qd.Matrix([[a - 2 * b for a in v] for b in v])

    return run([1, 2, 4])


def static_makes_aliases():
    left, right = qd.field(int, N), filled(qd.field(int, N), integers(N))

    @qd.kernel
    def run():
        a, b = qd.static(left, right)
        for i in a:
            a[i] = b[i] + 1

    run()
    return left


def static_branches_are_not_compiled():
    @qd.kernel
    def run(mode: qd.template()) -> int:
        result = 0
        if qd.static(mode in ("sum", "mean")):
            result = 1
        elif qd.static(mode == "max"):
            qd.static_assert(len(mode) == 3)
            result = 2
        else:
            result = mode.no_such_attribute
        return result

    return run("mean"), run("max")


def nested_branches():
    @qd.func
    def grade(x, y):
        result = 0
        if x > 1:
            result = 1
        elif x > 0:
            if y > 0:
                result = 2
        elif y > x:
            result = 3
        else:
            result = 4
        return result

    return mapped(grade, reals(N), reals(N, seed=3), dtype=np.int32)


def augmented_assignments():
    @qd.func
    def churn(k):
        k *= 7
        k //= 2
        k %= 23
        k **= 2
        k <<= 3
        k >>= 1
        k |= 1
        k ^= 6
        k &= 1023
        k -= 4
        return k

    return mapped(churn, integers(N), dtype=np.int32)


def asserts_are_off_by_default():
    @qd.kernel
    def run(a: Array) -> int:
        assert a.shape[0] < 0, "never checked"
        return a.shape[0]

    return raises(AssertionError, run, reals(N))


def printing_scalars():
    @qd.kernel
    def run(k: int, x: float, wide: qd.f64, big: qd.u64):
        print("values", k, x, wide, big, k > 0)
        print(k, k, sep=", ", end="!\n")

    return printed(run, -3, 0.1, 0.1, 2**63)


def printing_vectors_and_lists():
    @qd.kernel
    def run(k: int):
        print(qd.Vector([k, 2]), qd.Matrix([[k, 0.5], [3, 4]]), [k, 1.5])

    return printed(run, 1)


def printing_with_formats():
    @qd.kernel
    def run(k: int, x: float):
        print(f"{k} and {x:.2f} and {x:e}")
        print("{1} before {0}, {name:.1f}".format(k, k + 1, name=x))  # noqa: UP032

    return printed(run, 7, 2.375)


def static_print_runs_when_compiling():
    @qd.kernel
    def run(tag: qd.template()):
        qd.static_print("compiling", tag)

    # Quadrants walks a kernel twice, so only the distinct lines are compared.
    return [sorted(set(printed(run, tag).splitlines())) for tag in (1, 1, 2)]
