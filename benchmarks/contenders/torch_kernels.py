"""The workloads as whole-tensor operations in eager PyTorch."""

import itertools
import warnings

import torch

from . import Case

DEVICE = "cuda"
# Bounds the n-body temporaries.
BODIES_AT_ONCE = 2048


def start(threads, cache):
    pass


def tensor(data):
    return torch.tensor(data, device=DEVICE)


def count_to(n):
    return torch.arange(n, dtype=torch.float32, device=DEVICE)


def case(function):
    """`function` returns the list of results."""
    latest = []

    def run():
        latest[:] = function()

    return Case(run, lambda: [result.cpu().numpy() for result in latest])


def mandelbrot(width, height, max_steps):
    def escape_times():
        c = -2.0 + 3.0 * count_to(width) / width
        c = c + 1j * (-1.0 + 2.0 * count_to(height)[:, None] / height)
        z = torch.zeros_like(c)
        steps = torch.zeros_like(c, dtype=torch.int32)
        for _ in range(max_steps):
            steps += z.abs() <= 2.0  # An orbit that has left never returns.
            z = torch.addcmul(c, z, z)
        return [steps]

    return case(escape_times)


def nbody(position, softening):
    x = tensor(position)

    def pull_on(bodies):
        offset = x - bodies[:, None]
        inverse = (offset.square().sum(2, keepdim=True) + softening).rsqrt()
        return (offset * inverse**3).sum(1)

    return case(lambda: [torch.cat([pull_on(part) for part in x.split(BODIES_AT_ONCE)])])


def black_scholes(spot, strike, years, rate, volatility):
    s, k, t = map(tensor, (spot, strike, years))

    def price():
        spread = volatility * t.sqrt()
        d1 = ((s / k).log() + (rate + 0.5 * volatility**2) * t) / spread
        discounted = k * (-rate * t).exp()
        call = s * torch.special.ndtr(d1) - discounted * torch.special.ndtr(d1 - spread)
        return [call, call - s + discounted]

    return case(price)


def length(p):
    return p.square().sum(0).sqrt()


def scene_distance(p):
    ball = length(p) - 1.0 + 0.06 * (7.0 * p).sin().prod(0)
    ring = torch.hypot(torch.hypot(p[0], p[2]) - 1.5, p[1]) - 0.15
    return ball.minimum(ring).minimum(p[1] + 1.1)


def sdf(size, max_steps):
    eye, light = (tensor(v)[:, None, None] for v in ([0.0, 0.8, 4.0], [0.48, 0.8, 0.36]))
    nudges = 0.01 * torch.eye(3, device=DEVICE)[:, :, None, None]

    def render():
        across = (count_to(size) + 0.5) / size
        parts = (across - 0.5, 0.3 - across[:, None], -torch.ones_like(across))
        ray = torch.stack(torch.broadcast_tensors(*parts))
        ray /= length(ray)
        t = torch.zeros_like(ray[0])
        for _ in range(max_steps):
            p = torch.addcmul(eye, t, ray)
            distance = scene_distance(p)
            t = torch.where((distance < 1e-3) | (t + distance > 20.0), t, t + distance)
        normal = torch.stack([scene_distance(p + nudge) for nudge in nudges]) - distance
        lit = (light * normal).sum(0) / length(normal)
        return [torch.where(distance < 1e-3, 0.1 + 0.9 * lit.clamp(min=0.0), 0.0)]

    return case(render)


def polar(matrices, iterations):
    source = tensor(matrices)

    def decompose():
        r = source
        for _ in range(iterations):
            cofactors = torch.linalg.cross(r.roll(-1, 1), r.roll(-2, 1))
            determinant = (r[:, :1] * cofactors[:, :1]).sum(2, keepdim=True)
            r = 0.5 * torch.addcdiv(r, cofactors, determinant)
        return [r]

    return case(decompose)


def mpm(position, velocity, affine, volume_ratio, cells, dt, stiffness, gravity):
    x, v, c, ratio = map(tensor, (position, velocity, affine, volume_ratio))
    stencil, fall = tensor(list(itertools.product(range(3), repeat=2))), tensor([0, dt * gravity])

    def transfer():
        base = (x * cells - 0.5).long()
        f = x * cells - base
        w = torch.stack([0.5 * (1.5 - f) ** 2, 0.75 - (f - 1.0) ** 2, 0.5 * (f - 0.5) ** 2], 1)
        weight = (w[:, :, None, 0] * w[:, None, :, 1]).reshape(-1, 9, 1)
        way = stencil - f[:, None]
        node = base[:, None] + stencil
        node = (node[..., 0] * cells + node[..., 1]).flatten()
        stress = -4.0 * dt * stiffness * cells**2 * (ratio[:, None, None] - 1.0)
        carried = v[:, None] + ((c[:, None] * way[:, :, None]).sum(3) + stress * way) / cells
        shares = torch.cat([weight * carried, weight], 2).flatten(0, 1)
        grid = x.new_zeros(cells**2, 3).index_add_(0, node, shares)
        share = weight * (grid[:, :2] / grid[:, 2:].clamp(min=1e-30) - fall)[node].view(-1, 9, 2)
        return [share.sum(1), 4.0 * cells * (share[..., None] * way[:, :, None]).sum(1)]

    return case(transfer)


def histogram(values, bins):
    values = tensor(values)
    return case(lambda: [torch.histc(values, bins, 0.0, 1.0)])


def saxpy(a, x, y):
    x, y = tensor(x), tensor(y)
    return case(lambda: [y.add_(x, alpha=a)])


def dot(x, y):
    x, y = tensor(x), tensor(y)
    return case(lambda: [torch.dot(x, y).cpu()])


def jacobi(grid):
    u = tensor(grid)
    relaxed = torch.zeros_like(u)

    def relax():
        total = (u[:-2, 1:-1] + u[2:, 1:-1]).add_(u[1:-1, :-2]).add_(u[1:-1, 2:])
        torch.mul(total, 0.25, out=relaxed[1:-1, 1:-1])
        return [relaxed]

    return case(relax)


def spmv(row_start, columns, entries, x):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # That this layout is in beta.
        parts = map(tensor, (row_start, columns, entries))
        matrix = torch.sparse_csr_tensor(*parts, size=(len(x), len(x)), check_invariants=False)
    x = tensor(x)
    return case(lambda: [matrix @ x])
