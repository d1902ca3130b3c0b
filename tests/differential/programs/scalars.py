"""Scalar types, constants, casts, promotion and operators."""

import enum

import numpy as np
import quadrants as qd

from . import Array, N, integers, mapped, options, reals

DIVISORS = np.array([3, -3, 7, -7, 1, -1, 2, 5, -4, 9, -2], np.int32)


def every_type_holds_its_values():
    @qd.kernel
    def count(x: qd.template()):
        for i in x:
            x[i] = qd.cast(i * 50, x.dtype)

    kinds = (qd.i8, qd.i16, qd.i64, qd.u8, qd.u16, qd.u32, qd.u64, qd.f16, qd.f64)
    fields = [qd.field(kind, 7) for kind in kinds]
    for x in fields:
        count(x)
    return fields


def constants_fold_in_python():
    @qd.kernel
    def run() -> tuple[int, float, int]:
        return (1 << 40) >> 38, (1 / 3 - 0.3333333) * 1e8, 10**20 // 10**18

    return run()


def literals_take_the_default_type():
    @qd.kernel
    def run(small: qd.u8, wide: qd.f64, out: Array):
        out[0] = small + 1
        out[1] = wide * 0.1
        out[2] = wide * qd.f64(0.1)

    out = np.zeros(3)
    run(255, 1.0, out)
    return out


def typed_literals_are_exact():
    @qd.kernel
    def run(n: qd.u64) -> tuple[qd.u64, qd.i64]:
        return qd.u64(2**63) + n, qd.i64(-(2**62)) - 1

    return run(5)


def numpy_scalars_and_enums_are_constants():
    class Joint(enum.IntEnum):
        HINGE = 2
        BALL = 5

    scale, count = np.float64(0.25), np.int64(3)

    @qd.kernel
    def run(kind: int) -> float:
        result = scale * count
        if kind == Joint.BALL:
            result += Joint.HINGE
        return result

    return run(2), run(Joint.BALL)


def float_to_integer_truncates():
    @qd.func
    def convert(x):
        return int(x * 3) * 100 + qd.cast(x, qd.i8)

    return mapped(convert, reals(N), dtype=np.int32)


def integer_casts_extend_and_wrap():
    @qd.kernel
    def run(x: qd.i32) -> tuple[qd.i64, qd.i64, qd.i64, qd.u64, qd.f32]:
        unsigned = qd.cast(x, qd.u32)
        return qd.cast(x, qd.i8), qd.cast(x, qd.u16), unsigned, qd.cast(x, qd.u64), float(unsigned)

    return run(-300), run(70000)


def bit_casts_keep_the_bits():
    @qd.func
    def exponent(x):
        return (qd.bit_cast(x, qd.u32) >> 23) & 0x1FF

    @qd.func
    def power_of_two(k):
        return qd.bit_cast((k + 127) << 23, qd.f32)

    return mapped(exponent, reals(N), dtype=np.int32), mapped(power_of_two, DIVISORS)


def small_integers_are_not_widened():
    @qd.kernel
    def run(a: qd.i8, b: qd.u8, c: qd.i16) -> tuple[int, int, int, int]:
        return a + a, b * b, a * c, a - b

    return run(100, 200, 1000)


def unsigned_wins_at_equal_width():
    @qd.kernel
    def run(a: qd.i32, b: qd.u32, c: qd.i64) -> tuple[qd.i64, int, qd.i64, int]:
        return a + b, a < b, c + b, c < b

    return run(-5, 2, -5)


def float_beats_any_integer():
    @qd.kernel
    def run(a: qd.i64, b: qd.f32, c: qd.f64, out: Array):
        out[0] = a + b
        out[1] = a + c

    out = np.zeros(2)
    run(2**30 + 1, 0.0, 0.0, out)
    return out


def unsigned_arithmetic_wraps():
    @qd.func
    def scramble(x):
        h = qd.cast(x, qd.u32) * qd.u32(2654435761)
        h ^= h >> 15
        return h * qd.u32(2246822519) - qd.u32(7)

    return mapped(scramble, integers(N), dtype=np.uint32)


def true_division_gives_floats():
    @qd.func
    def divide(a, b):
        return a / b

    return mapped(divide, integers(N), DIVISORS)


def integer_division_floors():
    @qd.func
    def both(a, b):
        return (a // b) * 100 + a % b

    return mapped(both, integers(N), DIVISORS, dtype=np.int32)


def float_division_floors():
    @qd.func
    def both(a, b):
        return (a // b) * 10 + a % b

    return mapped(both, reals(N, low=-20, high=20), DIVISORS * np.float32(0.75))


def raw_division_truncates():
    @qd.func
    def both(a, b):
        return qd.raw_div(a, b) * 100 + qd.raw_mod(a, b)

    return mapped(both, integers(N), DIVISORS, dtype=np.int32)


def powers_follow_their_operands():
    @qd.kernel
    def run(n: int, x: float) -> tuple[float, float, float, float, float, float]:
        return n**n, x**n, x**-2, n**x, x**0.5, pow(-x, 3)

    return run(3, 1.5)


def shifts_keep_the_left_type():
    @qd.kernel
    def run(a: int, b: qd.u8, k: qd.i64) -> tuple[qd.i64, qd.i64, qd.i64, qd.i64]:
        return a >> k, qd.bit_shr(a, 3), b << k, a << 4

    return run(-100, 200, 3)


def bitwise_operators():
    @qd.func
    def combine(a, b):
        return ((a & b) ^ (~a | 5)) - (a ^ b)

    return mapped(combine, integers(N), integers(N, seed=1), dtype=np.int32)


def comparisons_chain():
    @qd.func
    def classify(a, b):
        return int(-1 < a < b) + 2 * int(a <= b != 0) + 4 * int(not a >= 1)

    return mapped(classify, reals(N), reals(N, seed=1), dtype=np.int32)


def and_or_give_the_deciding_operand():
    @qd.kernel
    def run(a: int, b: int) -> tuple[int, int, int]:
        return a and b, a or b, not a

    return run(2, 3), run(0, 3), run(2, 0)


@options(debug=True)
def skipped_operands_are_not_read():
    x = qd.field(int, 4)
    x.fill(3)

    @qd.func
    def peek(i):
        return int(i < 4 and x[i] > 0) + 2 * int(i >= 4 or x[i] > 5) + 4 * (x[i] if i < 4 else 9)

    return mapped(peek, np.arange(N, dtype=np.int32), dtype=np.int32)


def conditionals_and_select_promote():
    @qd.func
    def choose(k, x):
        return (k if x > 0 else x) + qd.select(k % 2, x, k)

    return mapped(choose, integers(N), reals(N, seed=2))


def trigonometry():
    @qd.func
    def forward(x):
        return qd.sin(x) + 2 * qd.cos(3 * x) + qd.tan(x / 2) + qd.tanh(x)

    @qd.func
    def backward(x, y):
        return qd.asin(x / 2) + 2 * qd.acos(y / 2) + qd.atan2(y, x)

    return mapped(forward, reals(N)), mapped(backward, reals(N), reals(N, seed=1))


def roots_and_logarithms():
    @qd.func
    def of_floats(x):
        return qd.exp(-x) + qd.log(x) + qd.sqrt(x) + qd.rsqrt(x)

    @qd.func
    def of_integers(k):
        return qd.sqrt(k) + qd.log(k) + qd.exp(k % 3)

    return mapped(of_floats, reals(N, low=0.1)), mapped(of_integers, integers(N, low=1))


@options(default_fp=qd.f64)
def double_precision_functions():
    @qd.func
    def formula(x):
        return qd.sin(x) * qd.exp(x) + qd.log(x) / qd.sqrt(x) + qd.atan2(x, 0.3) + x**1.7

    return mapped(formula, reals(N, low=0.1).astype(np.float64), dtype=np.float64)


def rounding():
    @qd.func
    def all_three(x):
        return qd.floor(x) * 100 + qd.ceil(x, qd.i32) * 10 + qd.round(x)

    return mapped(all_three, np.arange(-2.5, 3, 0.5, dtype=np.float32))


def extremes_take_any_number_of_operands():
    @qd.func
    def spread(k, x):
        return max(k, x, 1) - qd.min(abs(k), qd.abs(x), 1.5)

    return mapped(spread, integers(N, low=-3, high=3), reals(N, seed=1))


def half_floats_round():
    @qd.func
    def square(x):
        h = qd.cast(x, qd.f16)
        return h * h + h

    return mapped(square, reals(N), dtype=np.float16)


def booleans_are_stored_and_counted():
    flags = qd.field(qd.u1, N)

    @qd.kernel
    def run(x: Array) -> int:
        count = 0
        for i in x:
            flags[i] = x[i] > 0
            count += flags[i]
        return count

    return run(reals(N)), flags


def functions_work_in_python_too():
    return float(qd.sqrt(2.0)), float(qd.atan2(1.0, 2.0)), int(qd.floor(-1.5)), qd.max(1, 7, 3)


def zero_and_one_copy_a_shape():
    @qd.kernel
    def run(v: qd.math.vec3) -> qd.math.vec3:
        return qd.zero(v) + qd.one(v) * v.y

    return run(qd.Vector([1, 2, 3]))


def random_numbers_have_their_distributions():
    @qd.kernel
    def moments(n: int) -> qd.math.vec4:
        total = qd.math.vec4(0.0)
        for _ in range(n):
            u, g = qd.random(), qd.randn()
            total += qd.Vector([u, float(not 0 <= u < 1), g, g * g])
        return total / n

    return [round(10 * moment) for moment in moments(40_000).to_list()]
