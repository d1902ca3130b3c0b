"""Quadrants' launch control, its errors, and the private names that programs use."""

import numpy as np
import quadrants as qd

from . import Array, N, filled, options, raises, reals

Flag = qd.types.NDArray[qd.i32, 0]


def fastcache_kernels():
    @qd.kernel(fastcache=True)
    def double(a: qd.types.NDArray[qd.f32, 1]):
        for i in range(a.shape[0]):
            a[i] *= 2

    a = filled(qd.ndarray(qd.f32, N), reals(N))
    double(a)
    return a


def graph_loops_run_at_least_once():
    @qd.kernel(graph=True)
    def repeat(a: qd.types.NDArray[qd.i32, 1], left: Flag):
        while qd.graph.do_while(left):
            for i in range(a.shape[0]):
                a[i] += i
            for _ in range(1):
                left[None] = qd.max(left[None] - 1, 0)

    a, left = qd.ndarray(qd.i32, N), qd.ndarray(qd.i32, ())
    repeat(a, left)
    left[None] = 3
    repeat(a, left)
    return a, left


def dispatch_runs_one_compatible_candidate():
    @qd.perf_dispatch(get_geometry_hash=lambda a: a.shape[0])
    def bump(a: Array): ...

    @bump.register
    @qd.kernel
    def everywhere(a: Array) -> None:
        for i in range(a.shape[0]):
            a[i] += 1

    @bump.register(is_compatible=lambda a: a.shape[0] < 3)
    def in_python(a: Array) -> None:
        a.from_numpy(a.to_numpy() + 1)

    @bump.register(is_compatible=lambda a: False)
    def never(a: Array) -> None:
        a.fill(-99)

    arrays = qd.ndarray(qd.i32, 2), qd.ndarray(qd.i32, 5)
    for a in arrays * 6:
        bump(a)
    return arrays


def wrong_argument_lists():
    @qd.kernel
    def run(a: int, b: int):
        pass

    kind = qd.QuadrantsSyntaxError
    return raises(kind, run, 1), raises(kind, run, 1, 2, 3), raises(kind, run, 1, a=2)


def float_for_an_integer():
    @qd.kernel
    def run(k: qd.i32):
        pass

    return raises(qd.QuadrantsRuntimeTypeError, run, 1.5), raises(TypeError, run, "one")


def wrong_arrays():
    @qd.kernel
    def run(a: qd.types.ndarray(qd.f32, 1)):
        pass

    wrong_rank, wrong_type = np.zeros((2, 2), np.float32), qd.ndarray(qd.i32, 2)
    return raises(ValueError, run, wrong_rank), raises(TypeError, run, wrong_type)


def names_end_with_their_block():
    @qd.kernel
    def run(k: int) -> int:
        if k > 0:
            inner = 1
        return inner

    return raises(qd.QuadrantsNameError, run, 1), raises(NameError, run, 1)


def type_errors():
    @qd.kernel
    def bits_of_a_float(x: float) -> int:
        return x & 1

    @qd.kernel
    def huge_literal(k: int) -> int:
        return k + 2**40

    return [raises(qd.QuadrantsTypeError, k, 1) for k in (bits_of_a_float, huge_literal)]


def compilation_errors():
    @qd.kernel
    def assigns_a_parameter(k: int):
        k = 2  # noqa: F841

    @qd.kernel
    def breaks_a_parallel_loop(k: int):
        for _ in range(k):
            break

    @qd.kernel
    def runtime_value_in_static(k: int):
        if qd.static(k > 0):
            pass

    @qd.kernel
    def mismatched_shapes(k: int):
        _v = qd.Vector([k, k]) + qd.Vector([k, k, k])

    kernels = (
        assigns_a_parameter,
        breaks_a_parallel_loop,
        runtime_value_in_static,
        mismatched_shapes,
    )
    return [raises(qd.QuadrantsCompilationError, kernel, 1) for kernel in kernels]


def funcs_are_not_for_python():
    @qd.func
    def one():
        return 1

    return raises(qd.QuadrantsSyntaxError, one)


@options(debug=True)
def failed_asserts_carry_their_message():
    @qd.kernel
    def run(k: int):
        assert k < 3, f"{k} is too many"

    try:
        run(1)
        run(5)
        qd.sync()
    except qd.QuadrantsAssertionError as error:
        return "5 is too many" in str(error), isinstance(error, AssertionError)


@options(debug=True)
def bounds_are_checked_in_debug():
    x = qd.field(int, 4)

    @qd.kernel
    def run(i: int):
        x[i] = 1

    return [raises(qd.QuadrantsAssertionError, run, i) for i in (3, 4, -1)]


def private_queries():
    cfg, util = qd.lang.impl.current_cfg(), qd.lang.util
    names = [util.to_numpy_type(kind).__name__ for kind in (qd.f16, qd.u1, qd.i64)]
    return cfg.default_ip == qd.i32, names, qd._logging.WARN, len({qd.f32, qd.float32, qd.i32})


def private_copies():
    outs = [np.zeros((3, 2), np.float32) for _ in range(4)]
    values, copies = reals(3, 2), qd._kernels
    copies.tensor_to_ext_arr(filled(qd.field(float, (3, 2)), values), outs[0])
    copies.ndarray_to_ext_arr(filled(qd.ndarray(float, (3, 2)), values), outs[1])
    copies.matrix_to_ext_arr(filled(qd.Vector.field(2, float, 3), values), outs[2], True)
    vectors = filled(qd.Vector.ndarray(2, qd.f32, 3), values)
    copies.ndarray_matrix_to_ext_arr(vectors, outs[3], 1, True)
    return outs
