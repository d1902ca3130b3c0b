"""Native functions in PyTorch's graph, against PyTorch's own finite differences."""

import warnings

import numpy as np
import pytest
import torch

import lanewise as lw


def expression(x, w):
    return np.tanh(x * w[0]) + np.sqrt(1 + x**2) / np.exp(w), np.sum(x[1:] * x[:-1])


def softmax(x, w):
    shifted = np.exp(x @ w - np.max(x @ w, axis=1, keepdims=True))
    return shifted / shifted.sum(axis=1, keepdims=True)


def views(x, w):
    return (x.reshape(-1)[::2].reshape(2, 3).T @ w[:2]).T, x[::-1, 1]


def rebinding_in_a_time_loop(x, w):
    v = np.zeros_like(x)
    for _ in range(x.shape[0] + 8):
        v = 0.9 * v - 0.1 * np.sin(x @ w)
        x = x + 0.1 * v
    return x


def in_place_in_a_time_loop(x, w):
    u = x.copy()
    for t in range(x.shape[0] + 8):
        u[1:-1] += 0.1 * np.sin(u[2:] * u[:-2]) * w[t % 3]
        u[0] = u[-1] ** 2 / 3
    return u


def swapped_buffers(x, w):
    old, new = x.copy(), np.zeros_like(x)
    for _ in range(x.shape[0] + 7):
        new[:] = np.cos(old) * w[1]
        old, new = new, old
    return old


def reshaped_and_overwritten(x, w):
    u = x.copy()
    for _ in range(x.shape[0]):
        u[:] = np.sin(u.T.reshape(-1) * w[0, 0]).reshape(u.shape)
    return u


def converging(x, w):
    y = x * x + 2
    while np.max(y) > 1.5:
        y = np.sqrt(y)
    if w[0, 0] > 0:
        y = y * w[0]
    return y


def scalar_loops(x, w):
    out = np.zeros(x.shape[0])
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            out[i] = np.sin(out[i] + x[i, j] * w[j, j])
    return out, np.prod(w[0])


def selections(x, w):
    picked = x[np.array([0, 2, 0])] * w
    return np.where(picked > 0, np.sqrt(picked), 0), x[x > 0].sum(), np.abs(x + 1j * w[0])


def factorizations(x, w):
    z = w + 1j * x[:3]
    return np.linalg.cholesky(x.T @ x + np.tril(w) + 4 * np.eye(3)), np.linalg.solve(
        z @ z, x.T + 0j
    )


def inputs():
    generator = torch.Generator().manual_seed(0)
    shapes = [(4, 3), (3, 3)]
    return [
        torch.randn(s, dtype=torch.float64, generator=generator).requires_grad_() for s in shapes
    ]


FUNCTIONS = [
    softmax,
    views,
    rebinding_in_a_time_loop,
    in_place_in_a_time_loop,
    swapped_buffers,
    reshaped_and_overwritten,
    converging,
    scalar_loops,
    selections,
    factorizations,
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_gradcheck(frontend, function):
    assert torch.autograd.gradcheck(lw.native(function), inputs(), fast_mode=True)


@pytest.mark.parametrize("function", [softmax, rebinding_in_a_time_loop])
def test_compiled_code(cpu_and_cuda, function):
    compiled = lw.native(function, target="cuda" if cpu_and_cuda.is_gpu else None)
    x, w = inputs()
    (compiled(x, w) ** 2).sum().backward()
    start, direction = x.detach().numpy(), np.arange(12.0).reshape(4, 3) % 5
    ahead, behind = (function(start + h * direction, w.detach().numpy()) for h in (1e-6, -1e-6))
    assert (x.grad.numpy() * direction).sum() == pytest.approx((ahead**2 - behind**2).sum() / 2e-6)


def test_strided_and_broadcast_inputs(frontend):
    x, w = inputs()
    compiled = lw.native(expression)
    assert torch.autograd.gradcheck(lambda x, w: compiled(x.T[:, 1:], w[0].expand(3, 3)), (x, w))


def test_an_argument_or_an_attribute_may_be_changed(frontend):
    class Body:
        pass

    @lw.native
    def step(body, v):
        v *= np.cos(v)
        body.x = body.x * v
        body.steps += 1

    def twice(x, w):
        body, v = Body(), w.clone()
        body.x, body.steps = x[:3], 0
        step(body, v), step(body, v)
        return body.x, v

    assert torch.autograd.gradcheck(twice, inputs(), fast_mode=True)
    with pytest.raises(RuntimeError, match="leaf tensor"):
        body = Body()
        body.x, body.steps = inputs()[1], 0
        step(body, inputs()[1])


def test_nothing_is_recorded_under_no_grad(frontend):
    with torch.no_grad():
        array, total = lw.native(expression)(*[inputs()[1]] * 2)
    assert not array.requires_grad
    assert isinstance(total, np.float64)


def test_what_would_give_a_wrong_gradient_raises(frontend):
    scale = np.ones(3)

    @lw.native
    def scaled(w):
        result = w * w * scale
        return result, result[1:]

    w = inputs()[1]
    with pytest.raises(NotImplementedError, match="second derivative"):
        torch.autograd.grad(scaled(w)[0].sum(), w, create_graph=True)
    whole, part = scaled(w)
    whole.mul_(3)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        part.sum().backward()
    total = scaled(w)[0].sum()
    scale[0] = 5
    with pytest.raises(RuntimeError, match="global array has changed"):
        total.backward()


def test_forward_mode_raises(frontend):
    warnings.filterwarnings("ignore", ".*torch.jit.script")  # Forward mode uses it.
    duals = torch.autograd.forward_ad
    with duals.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        lw.native(expression)(*[duals.make_dual(*[torch.ones(3, 3)] * 2)] * 2)


def test_backward_names_what_it_cannot_differentiate(frontend):
    @lw.native
    def factor(w):
        return np.linalg.cholesky(w @ w.T + 0j)

    @lw.native
    def aliased(w):
        a = w.copy()
        b = a
        for _ in range(w.shape[0]):
            b[0] *= 2
            b = b * a
        return b

    for function, words in [(factor, "Cholesky"), (aliased, "second name")]:
        result = function(inputs()[1]).real.sum()
        with pytest.raises(lw.LanewiseCompilationError, match=words):
            result.backward()
