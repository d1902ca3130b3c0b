"""Calls that would run for hours, in every shape that Ctrl-C has to find a way out of."""

import os
import signal
import threading
import time

import numpy as np

import lanewise as lw

Array = lw.types.ndarray()
MANY = 2**31 - 1

# Each sets x[0] once it has begun.


@lw.kernel
def serial_loop(x: Array):
    x[0] = 1
    value = x[1]
    lw.loop_config(serialize=True)
    for _ in range(MANY):
        value = lw.cos(value)
    x[1] = value


@lw.kernel
def serial_nest(x: Array):
    x[0] = 1
    lw.loop_config(serialize=True)
    for _ in range(MANY):
        for j in range(2, x.shape[0]):
            x[j] += x[j - 1]


@lw.kernel
def long_iterations(x: Array):
    x[0] = 1
    for i in range(1, 65):
        value = x[i]
        for _ in range(MANY):
            value = lw.cos(value)
        x[i] = value


@lw.kernel
def all_pairs(x: Array):
    x[0] = 1
    for i in range(MANY):
        total = 0.0
        for j in range(x.shape[0]):
            total += lw.cos(x[j] * i)
        if total == -1e9:
            x[1] = total


@lw.real_func
def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@lw.kernel
def recursion(x: Array):
    x[0] = 1
    x[1] = fibonacci(90)


@lw.native
def native_loop(x):
    x[0] = 1
    value = 1
    for k in range(x.size**3):
        value = value * value + k
    return value


@lw.native
def native_steps(x):
    x[0] = 1
    for _ in range(10**15):
        x[1:9] = np.sqrt(x[2:10] + 1)


CALLS = [serial_loop, serial_nest, long_iterations, all_pairs, recursion, native_loop, native_steps]


def interrupt(call, has_begun):
    """Press Ctrl-C once `has_begun()`, and return the seconds until `call` raised."""
    pressed = []

    def press():
        while not has_begun():
            time.sleep(0.002)
        pressed.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press, daemon=True).start()
    try:
        call()
    except KeyboardInterrupt:
        return time.perf_counter() - pressed[0]
    raise AssertionError("the call ran to its end")


def interrupt_kernel(kernel):
    x = np.zeros(10**6, np.float32)
    return interrupt(lambda: kernel(x), lambda: x[0] != 0)


def interrupt_llvm(delay):
    """Interrupt a kernel whose one block keeps LLVM in a single step for many seconds."""

    @lw.kernel
    def long_block(x: Array):
        for i in x:
            for k in lw.static(range(3000)):
                x[i] = x[i] * 1.5 + k

    def has_begun():
        is_translated = long_block._specialization_count() != 0
        time.sleep(delay if is_translated else 0)
        return is_translated

    lw.init(unrolling_limit=0)
    return interrupt(lambda: long_block(np.zeros(8, np.float32)), has_begun)
