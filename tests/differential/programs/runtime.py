"""Starting, options and resets."""

import numpy as np
import quadrants as qd

from . import Array, N, options, raises, reals


@options(default_fp=qd.f64)
def default_fp_sets_literals_and_float():
    x = qd.field(float, 2)

    @qd.kernel
    def run(n: int):
        x[0] = n / 3
        x[1] = x[0] * 0.1

    run(1)
    return x


@options(default_ip=qd.i64)
def default_ip_sets_literals_and_int():
    x = qd.field(int, 2)

    @qd.kernel
    def run(n: int):
        big = 1 << 40
        x[0] = big + n
        x[1] = int(2.0**35 * n)

    run(3)
    return x


@options(random_seed=7, fast_math=False, debug=True)
def options_show_in_cfg():
    return qd.cfg.random_seed, qd.cfg.fast_math, qd.cfg.debug, qd.cfg.default_fp == qd.f32


def unknown_option_is_a_key_error():
    return raises(KeyError, qd.init, colour="red"), raises(KeyError, qd.init, default_up=qd.u64)


@options(advanced_optimization=False, cfg_optimization=False, opt_level=1, num_compile_threads=1)
def hints_change_nothing():
    @qd.kernel
    def run(n: int) -> int:
        return n * n + 1

    return run(6)


def kernels_survive_a_new_init():
    @qd.kernel
    def third(out: Array, n: int):
        out[0] = n / 3

    first, second = np.zeros(1), np.zeros(1)
    third(first, 1)
    qd.init(arch=qd.cfg.arch, default_fp=qd.f64)
    third(second, 1)
    return first.astype(np.float32), bool(abs(first[0] - 1 / 3) > 1e-9), second


@options(short_circuit_operators=False)
def operands_all_run_without_short_circuits():
    count = qd.field(int, ())

    @qd.kernel
    def run(no: int) -> int:
        return no > 0 and qd.atomic_add(count[None], 1) > 5

    return run(0), count


@options(fast_math=False)
def strict_arithmetic_is_ieee():
    @qd.kernel
    def run(a: Array, b: Array, out: Array):
        for i in a:
            out[i] = qd.bit_cast(qd.sqrt(a[i] / b[i]), qd.i32)

    out = np.zeros(N, np.int32)
    run(reals(N, low=0.1), reals(N, low=0.1, seed=1), out)
    return out


def launches_are_ordered():
    x = qd.field(int, N)

    @qd.kernel
    def mix(k: int):
        for i in x:
            x[i] = x[i] * 3 + k + i

    for k in range(5):
        mix(k)
    qd.sync()
    return x
