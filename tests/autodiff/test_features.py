"""The rest of the language under a tape, with `grad_check` as the oracle."""

import numpy as np
import pytest

import lanewise as lw

Template = lw.template()


@lw.real_func
def squash(value: lw.ref(float), by: float):
    if by < 0:
        return
    value = lw.sin(value * by)


@lw.kernel
def elementary(x: Template, y: Template):
    for i, j in x:
        a, b = x[i, j], 2 + x[i, 1]
        y[i, j] = lw.tan(a) + lw.acos(a) + b % (a + 3) + lw.raw_mod(7 * a, b) + b**j + b**-2 + b**a


@lw.kernel
def linear_algebra(x: Template, y: Template):
    for i in range(3):
        m = lw.Matrix([[x[i + r, c] + 3 * (r == c) for c in range(3)] for r in range(3)])
        v = lw.solve(m, m[0, :].normalized()) + m.inverse() @ m[:, 1].cross(m[2, :])
        y[i, 0] = v.norm() * m.determinant() + lw.eig(m[:2, :2])[0][0, 0]


@lw.kernel
def references(x: Template, y: Template):
    for index in lw.grouped(x):
        value = x[index]
        squash(value, x[0, 0] + 1)
        squash(y[index], value)
        y[index] += value


@lw.kernel
def in_place_elimination(x: Template, y: Template):
    for k in range(2):
        for r in range(3):
            for c in range(3):
                y[3 * k + r, c] = x[3 * k + r, c] + 3 * (r == c)
        for p in range(3):
            for r in range(p + 1, 3):
                y[3 * k + r, p] /= y[3 * k + p, p]
                for c in range(p + 1, 3):
                    y[3 * k + r, c] -= y[3 * k + r, p] * y[3 * k + p, c]


@lw.kernel
def all_pairs_then_a_move(x: Template, y: Template):
    y.fill(0)
    for i, j in x:
        for k in range(x.shape[0] + (i > 9)):
            y[i, j] += lw.sin(x[k, j] - x[i, j])
    for i, j in x:
        x[i, j] *= y[i, j]
    for i, j in x:
        for k in range(x.shape[0] + (i > 9)):
            y[i, j] += x[k, j] ** 2
    x.fill(0)


@lw.kernel
def narrow_indices(x: Template, y: Template):
    for i in range(6):
        value = x[i, 0]
        for k in range(lw.u8(250), lw.u8(250 + i)):
            value = lw.sin(value * k / 250)
        for k in range(lw.i64(-3), lw.i64(i)):
            value = lw.cos(value + k)
        y[i, 0] = value


@lw.kernel
def returning(x: Template, y: Template) -> float:
    assert x[0, 0] < 100
    y[0, 0] = x[0, 0] * x[1, 1]
    return y[0, 0]


@lw.kernel
def total(y: Template, loss: Template):
    for i, j in y:
        loss[None] += lw.sin(y[i, j] + i - j)


def check(kernel, x, y):
    loss = lw.field(float, (), needs_grad=True)
    x.from_numpy(np.random.default_rng(0).uniform(-0.9, 0.9, x.shape))
    with lw.ad.Tape(loss, grad_check=[x]):
        kernel(x, y)
        total(y, loss)
    assert np.abs(x.grad.to_numpy()).max() > 1e-3


KERNELS = [
    elementary,
    linear_algebra,
    references,
    in_place_elimination,
    all_pairs_then_a_move,
    narrow_indices,
    returning,
]


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.__name__)
def test_kernels(frontend, kernel):
    frontend.init(default_fp=lw.f64, debug=kernel is returning)
    check(kernel, *(lw.field(float, (6, 3), needs_grad=True) for _ in range(2)))


def test_blocked_and_interleaved_fields_with_offsets(cpu_and_cuda):
    @lw.kernel
    def twist(x: Template, y: Template):
        for i, j in x:
            for _ in range(j + 2):
                x[i, j] = lw.sin(x[i, j] + y[i, j])
                y[i, j] += x[i, j]

    x, y = lw.field(float), lw.field(float)
    lw.root.dense(lw.ij, 2).dense(lw.ij, (3, 2)).place(x, y, x.grad, offset=(-2, -1))
    lw.root.lazy_grad()
    check(twist, x, y)


def test_reads_past_the_edge_have_no_gradient_unless_they_are_clamped(cpu_and_cuda):
    @lw.kernel
    def shift(x: lw.types.ndarray(), edge: lw.types.ndarray(boundary="clamp"), y: lw.Tensor):
        for i in y:
            y[i] = x[i + 1] + edge[i + 1]

    x, edge, y = (lw.ndarray(lw.f16, 3, needs_grad=True) for _ in range(3))
    y.grad.fill(1)
    with pytest.warns(lw.OutOfBoundsWarning):
        shift.grad(x, edge, y), lw.sync()
    assert (x.grad.to_numpy().tolist(), edge.grad.to_numpy().tolist()) == ([0, 1, 1], [0, 1, 2])


def test_a_loop_of_parallel_loops(cpu_and_cuda):
    again = lw.ndarray(lw.i32, ())

    @lw.kernel
    def settle(x: Template, y: Template):
        again[None] = 3
        scale = x[0, 0]
        while lw.graph.do_while(again):
            for i, j in x:
                y[i, j] = lw.sin(y[i, j] * scale + x[i, j])
            scale *= y[1, 1]
            again[None] -= 1

    check(settle, *(lw.field(float, (6, 3), needs_grad=True) for _ in range(2)))


def test_a_tensor_may_be_the_loss(frontend):
    import torch

    @lw.kernel
    def cube(x: lw.types.ndarray(), loss: lw.types.ndarray()):
        x[0] = x[0] ** 3
        loss[0] += x[0]

    x, loss = torch.tensor([2.0], requires_grad=True), torch.ones(1, requires_grad=True)
    with lw.ad.Tape(loss):
        cube(x, loss)
    assert (x.item(), loss.item(), x.grad.item()) == (8, 8, 12)
