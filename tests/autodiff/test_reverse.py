"""What `kernel.grad` does, with no tape."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw

Array = lw.types.ndarray()


def array(values, dtype=float, seed=0):
    """Return an ndarray with a gradient."""
    values = np.asarray(values)
    result = lw.ndarray(dtype, values.shape, needs_grad=True)
    result.from_numpy(values)
    result.grad.fill(seed)
    return result


def gradient(kernel, values, *extra):
    """Return that of the sum of y by x, for a `kernel(x, y, *extra)`."""
    x, y = array(values), array(np.zeros_like(values), seed=1)
    kernel(x, y, *extra)
    kernel.grad(x, y, *extra)
    return x.grad.to_numpy()


def test_it_adds_to_inputs_and_only_a_store_consumes(backend):
    @lw.kernel
    def both(x: Array, stored: Array, summed: Array):
        for i in x:
            stored[i] = x[i] * x[i]
            summed[i] += 3 * x[i]

    values = np.arange(37.0)
    x, stored, summed = array(values, seed=100), array(values, seed=1), array(values, seed=2)
    both.grad(x, stored, summed)
    assert_array_equal(x.grad.to_numpy(), 106 + 2 * values)
    assert_array_equal(stored.grad.to_numpy(), 0)
    assert_array_equal(summed.grad.to_numpy(), 2)
    assert_array_equal([stored.to_numpy(), summed.to_numpy()], [values, values])


def test_a_value_from_before_a_loop_is_used_after_it(cpu_and_cuda):
    @lw.kernel
    def cubic(x: Array, y: Array, n: int):
        c, s = x[0] * x[0], 0.0
        for _ in range(n):
            s += x[0]
        y[0] = c * s

    assert gradient(cubic, [2.0], 3).tolist() == [36]


@pytest.mark.parametrize("length", [0, 1, 64, 65, 1024, 1025, 70_000])
def test_a_loop_with_state_may_have_any_length(device, length):
    device.init(default_fp=lw.f64)

    @lw.kernel
    def iterate(x: Array, y: Array, n: int):
        for i in x:
            value, k = x[i], 0
            while k < n - i % 2:
                value += lw.sin(value) / n
                k += 1
            y[i] = value

    values = np.linspace(0.1, 2, 3)
    value, slope = values.copy(), np.ones(3)
    for k in range(length):
        runs = k < length - np.arange(3) % 2
        slope *= 1 + runs * np.cos(value) / length
        value += runs * np.sin(value) / length
    assert_allclose(gradient(iterate, values, length), slope, rtol=1e-9)


def test_a_loop_that_accumulates_keeps_its_lanes_and_needs_no_checkpoints(
    device, capfd, monkeypatch
):
    @lw.kernel
    def pairs(x: Array, y: Array):
        for i in x:
            total = 0.0
            for j in range(x.shape[0]):
                if i != j:
                    total += (x[i] - x[j]) ** 2
            y[i] = total

    values = np.linspace(-1, 1, 50)
    monkeypatch.setenv("LANEWISE_DUMP", "frontend")
    assert_allclose(gradient(pairs, values), 4 * 50 * values, atol=1e-3)
    text = "".join(capfd.readouterr()).partition("@pairs_grad")[2]
    assert text
    assert "checkpoints" not in text
    assert device.is_gpu or "alloc" not in text  # A GPU spares atomics with a second loop.
    assert device.is_gpu or " lanes" in pairs.report().partition("pairs.grad(")[2]


@pytest.mark.parametrize("columns", [5, 130])
def test_a_gpu_sums_over_all_pairs_in_a_second_loop(cuda, columns):
    @lw.kernel
    def pairs(x: Array, y: Array, rows: int):
        for i in range(2, rows):
            own, total = x[i] + 1, 0.0
            for j in range(1, x.shape[0] + 1):
                if j != i and j < x.shape[0]:
                    total += own * x[j] * j
            y[i] = total * total

    values = np.linspace(-1, 2, columns)
    expected = np.zeros(columns)
    for i in range(2, 5):
        weights = np.arange(columns) * (np.arange(columns) != i)
        own, inner = values[i] + 1, values @ weights
        expected += 2 * own**2 * inner * weights
        expected[i] += 2 * own * inner**2
    assert_allclose(gradient(pairs, values, 5), expected, rtol=1e-4)
    assert pairs.report().partition("pairs.grad(")[2].count("blocks of") == 3


def test_a_branch_that_is_not_taken_gives_no_nan(cpu_and_cuda):
    @lw.kernel
    def guarded(x: Array, y: Array):
        for i in x:
            early = lw.log(x[i]) * x[i]
            y[i] = lw.select(x[i] > 0, x[i] * lw.sqrt(x[i]), 0) + max(lw.sqrt(x[i]), 5)
            if x[i] > 0:
                y[i] += early + 1 / x[i]

    assert_allclose(gradient(guarded, [-1.0, 0.0, 1.0]), [0, 0, 1.5])


def test_of_stores_to_one_element_just_one_gets_the_gradient(compiled):
    @lw.kernel
    def repeat(x: Array, y: Array):
        for i in range(40):
            y[i // 20] = 3 * x[i // 20]

    assert gradient(repeat, [1.0, 2.0]).tolist() == [3, 3]


def test_an_extreme_passes_its_gradient_to_one_winner(cpu_and_cuda):
    @lw.kernel
    def greatest(x: Array, y: Array):
        for i in x:
            lw.atomic_max(y[0], 2 * x[i])

    assert gradient(greatest, [1.0, 5.0, 3.0]).tolist() == [0, 2, 0]
    assert gradient(greatest, [4.0] * 20).sum() == 2
    assert gradient(greatest, [-1.0, -2.0]).tolist() == [0, 0]


def test_a_product_across_iterations_may_hold_a_zero(cpu_and_cuda):
    @lw.kernel
    def product(x: Array, y: Array):
        total = 1.0
        for i in x:
            total *= x[i]
        y[0] = total

    assert gradient(product, [2.0, 0.0, 3.0]).tolist() == [0, 6, 0]


def test_a_recurrence_through_an_array_needs_no_tape(cpu_and_cuda):
    @lw.kernel
    def powers(x: Array, y: Array):
        y[0] = x[0]
        lw.loop_config(serialize=True)
        for k in range(1, y.shape[0]):
            y[k] = y[k - 1] * x[0]

    assert gradient(powers, [2.0] * 10)[0] == sum(k * 2 ** (k - 1) for k in range(1, 11))


def test_a_stencil_may_read_one_step_of_an_array_and_write_the_next(compiled):
    @lw.kernel
    def smooth(u: Array, t: int):
        for i in range(1, u.shape[1] - 1):
            u[t + 1, i] = u[t, i - 1] * u[t, i + 1]

    values = np.arange(3000.0).reshape(3, -1) % 7
    u, expected = array(values, seed=1), np.ones_like(values)
    smooth.grad(u, 1)
    expected[2, 1:-1] = 0
    expected[1, :-2] += values[1, 2:]
    expected[1, 2:] += values[1, :-2]
    assert_array_equal(u.grad.to_numpy(), expected)
    assert "overlapping" not in smooth.report()


def test_overwriting_what_the_gradient_needs_is_refused_by_name(frontend):
    @lw.kernel
    def square(state: Array):
        for i in state:
            state[i] = state[i] ** 2

    @lw.kernel
    def double(state: Array):
        for i in state:
            state[i] = state[i] * 2

    x = array([3.0], seed=1)
    with pytest.raises(lw.LanewiseCompilationError, match=r"write to state that overwrites"):
        square.grad(x)
    double.grad(x)
    assert x.grad[0] == 2


def test_an_overwrite_that_depends_on_data_is_found_when_it_happens(cpu_and_cuda):
    @lw.kernel
    def chain(x: Array, parents: Array):
        lw.loop_config(serialize=True)
        for k in range(1, x.shape[0]):
            x[k] = x[parents[k]] ** 2

    x, tree = array([2.0, 0, 0], seed=1), np.array([0, 0, 1], np.int32)
    chain(x, tree)
    chain.grad(x, tree)
    assert x.grad[0] == 1 + 4 + 32
    with pytest.raises(lw.LanewiseAssertionError, match="write to x overwrites"):
        chain.grad(x, np.array([0, 2, 0], np.int32)), lw.sync()


def test_an_overwritten_array_is_named_as_it_is_written(cpu_and_cuda):
    buffers = {0: array([3.0, 4.0])}
    y = array([0.0, 0.0], seed=1)

    @lw.kernel
    def square(at: int):
        for i in y:
            y[i] = buffers[2 % 2][i] ** 2
        buffers[2 % 2][at] = 0

    with pytest.raises(lw.LanewiseAssertionError, match=r"write to buffers\[2 % 2\] overwrites"):
        square.grad(1), lw.sync()


def test_one_array_may_be_passed_twice(frontend):
    @lw.kernel
    def multiply(x: Array, w: Array, y: Array):
        for i in x:
            y[i] = x[i] * w[i]

    x, y = array([3.0]), array([0.0], seed=1)
    multiply.grad(x, x, y)
    assert x.grad[0] == 6
    with pytest.raises(lw.LanewiseCompilationError, match="overwrites"):
        multiply.grad(x, x, x)
    plain = lw.ndarray(float, 2, needs_grad=True)
    with pytest.raises(ValueError, match="overlaps"):
        multiply.grad(x, plain[1:], plain)


def test_stop_grad_lasts_to_the_end_of_its_block(frontend):
    @lw.func
    def frozen(x: lw.template(), i):
        lw.stop_grad(x)
        return x[i]

    @lw.kernel
    def mixed(x: Array, y: Array):
        for i in x:
            y[i] = frozen(x, i) * x[i]
        for i in x:
            lw.stop_grad(x)
            y[i] += 100 * x[i] + frozen(x, i)
        y[0] += x[0]

    assert gradient(mixed, [3.0]).tolist() == [4]


def test_methods_structs_and_dataclasses(frontend):
    @dataclasses.dataclass
    class Output:
        energy: Array

    @lw.data_oriented
    class Body:
        def __init__(self):
            members = {"mass": float, "v": lw.math.vec2, "kind": int}
            self.parts = lw.Struct.field(members, shape=2, offset=-1, needs_grad=True)

        @lw.kernel
        def measure(self, out: Output, scale: float):
            for i in self.parts:
                part = self.parts[i]
                out.energy[None] += scale * part.mass * part.v.norm_sqr() * part.kind

    body, out = Body(), Output(array(0.0, seed=1))
    body.parts[-1].mass, body.parts[-1].v, body.parts[-1].kind = 3, [1, 2], 2
    body.measure.grad(out, scale=0.5)
    assert (body.parts.grad[-1].mass, body.parts.grad[-1].v.to_list()) == (5, [6, 12])
    assert body.measure == body.measure != Body().measure


def test_a_tensor_gets_its_gradient(frontend):
    import torch

    @lw.kernel
    def squares(x: Array, y: Array):
        for i in x:
            y[i] = x[i] ** 2

    x, y = torch.arange(3.0, requires_grad=True), torch.zeros(3, requires_grad=True)
    y.grad = torch.ones(3)
    squares.grad(x, y)
    assert x.grad.tolist() == [0, 2, 4]


def test_gradients_may_be_placed_late(frontend):
    x, y, z = lw.field(float), lw.Vector.field(2, float), lw.field(float, (), needs_dual=True)
    lw.root.dense(lw.i, 2).dense(lw.i, 2).place(x, x.grad, offset=1)
    lw.root.dense(lw.i, 4).place(y, offset=1)
    assert (x.has_grad(), y.has_grad(), z.has_grad()) == (True, False, False)
    lw.root.lazy_grad()

    @lw.kernel
    def total():
        for i in x:
            z[None] += 2 * x[i] + i * y[i].y

    z.grad[None] = 1
    total.grad()
    assert (x.grad[4], y.grad[4].to_list()) == (2, [0, 4])


def test_a_gradient_of_another_shape_is_refused(frontend):
    x = lw.field(float, needs_grad=True)
    lw.root.dense(lw.i, 4).place(x)
    lw.root.dense(lw.i, 3).place(x.grad)

    @lw.kernel
    def clear():
        x[0] = 0

    with pytest.raises(ValueError, match=r"x\.grad.*shape"):
        clear.grad()


def test_what_cannot_be_repeated_is_refused_by_name(frontend):
    @lw.kernel
    def compact(x: Array, y: Array):
        count = 0
        for i in x:
            y[lw.atomic_add(count, 1)] = x[i]

    @lw.real_func
    def power(x: float, n: int) -> float:
        return 1.0 if n == 0 else x * power(x, n - 1)

    @lw.kernel
    def recursive(x: Array, y: Array):
        y[0] = power(x[0], 3)

    with pytest.raises(lw.LanewiseCompilationError, match=r"(?s)result of an atomic.*atomic_add"):
        gradient(compact, [1.0])
    with pytest.raises(lw.LanewiseCompilationError, match="recursive real_func"):
        gradient(recursive, [1.0])
