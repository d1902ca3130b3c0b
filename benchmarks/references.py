"""What each workload must compute, in plain NumPy and in double precision."""

import itertools

import numpy as np


def mandelbrot(width, height, max_steps):
    x = -2.0 + 3.0 * np.arange(width) / width
    y = -1.0 + 2.0 * np.arange(height) / height
    c = (x + 1j * y[:, None]).ravel()
    z = np.zeros_like(c)
    steps = np.zeros(c.size, np.int32)
    pixel = np.arange(c.size)
    for _ in range(max_steps):
        steps[pixel] += 1
        z = z * z + c
        bounded = z.real**2 + z.imag**2 <= 4.0
        z, c, pixel = z[bounded], c[bounded], pixel[bounded]
    return [steps.reshape(height, width)]


def nbody(position, softening):
    position = position.astype(np.float64)
    force = np.empty_like(position)
    for i, here in enumerate(position):
        offset = position - here
        squared = np.einsum("jk,jk->j", offset, offset) + softening
        force[i] = 1.0 / (squared * np.sqrt(squared)) @ offset
    return [force]


def normal_cdf(d):
    """Abramowitz and Stegun's approximation 26.2.17."""
    k = 1.0 / (1.0 + 0.2316419 * np.abs(d))
    series = np.polyval([1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153, 0], k)
    tail = np.exp(-0.5 * d * d) / np.sqrt(2.0 * np.pi) * series
    return np.where(d > 0.0, 1.0 - tail, tail)


def black_scholes(spot, strike, years, rate, volatility):
    spot, strike, years = (a.astype(np.float64) for a in (spot, strike, years))
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / spread
    discounted = strike * np.exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return [call, call - spot + discounted]


def scene_distance(p):
    x, y, z = p
    ripple = 0.06 * np.sin(7.0 * x) * np.sin(7.0 * y) * np.sin(7.0 * z)
    ball = np.sqrt(x * x + y * y + z * z) - 1.0 + ripple
    ring = np.sqrt((np.sqrt(x * x + z * z) - 1.5) ** 2 + y * y) - 0.15
    return np.minimum(np.minimum(ball, ring), y + 1.1)


def sdf(size, max_steps):
    row, column = np.indices((size, size)).reshape(2, -1)
    ray = np.stack([(column + 0.5) / size - 0.5, 0.3 - (row + 0.5) / size, -np.ones(row.size)])
    ray /= np.linalg.norm(ray, axis=0)
    eye = np.array([[0.0], [0.8], [4.0]])
    brightness = np.zeros(row.size)
    pixel = np.arange(row.size)
    t = np.zeros(row.size)
    for _ in range(max_steps):
        p = eye + t * ray
        distance = scene_distance(p)
        hit = distance < 1e-3
        normal = np.stack([scene_distance(p[:, hit] + 0.01 * e[:, None]) for e in np.eye(3)])
        normal -= distance[hit]
        lit = np.array([0.48, 0.8, 0.36]) @ normal / np.linalg.norm(normal, axis=0)
        brightness[pixel[hit]] = 0.1 + 0.9 * np.maximum(lit, 0.0)
        t += distance
        marching = ~hit & (t <= 20.0)
        t, ray, pixel = t[marching], ray[:, marching], pixel[marching]
    return [brightness.reshape(size, size)]


def polar(matrices, iterations):
    u, _, vt = np.linalg.svd(matrices.astype(np.float64))
    return [u @ vt]


def mpm(position, velocity, affine, volume_ratio, cells, dt, stiffness, gravity):
    scaled = position.astype(np.float64) * cells
    base = (scaled - 0.5).astype(np.int64)
    f = scaled - base
    w = [0.5 * (1.5 - f) ** 2, 0.75 - (f - 1.0) ** 2, 0.5 * (f - 0.5) ** 2]
    stencil = [
        ((base[:, 0] + i, base[:, 1] + j), w[i][:, 0] * w[j][:, 1], ((i, j) - f) / cells)
        for i, j in itertools.product(range(3), repeat=2)
    ]
    stress = -4.0 * dt * stiffness * cells**2 * (volume_ratio - 1.0)
    spread = affine + stress[:, None, None] * np.eye(2)

    momentum = np.zeros((cells, cells, 2))
    mass = np.zeros((cells, cells, 1))
    for node, weight, offset in stencil:
        carried = velocity + np.einsum("pij,pj->pi", spread, offset)
        np.add.at(momentum, node, weight[:, None] * carried)
        np.add.at(mass, node, weight[:, None])
    grid = momentum / np.where(mass > 0.0, mass, 1.0) - (0.0, dt * gravity)

    new_velocity = np.zeros(velocity.shape)
    new_affine = np.zeros(affine.shape)
    for node, weight, offset in stencil:
        share = weight[:, None] * grid[node]
        new_velocity += share
        new_affine += 4.0 * cells**2 * share[:, :, None] * offset[:, None, :]
    return [new_velocity, new_affine]


def histogram(values, bins):
    return [np.bincount((values * bins).astype(np.int32), minlength=bins)]


def saxpy(a, x, y):
    return [a * x.astype(np.float64) + y]


def dot(x, y):
    return [np.einsum("i,i", x, y, dtype=np.float64)]


def jacobi(grid):
    u = grid.astype(np.float64)
    relaxed = np.zeros_like(u)
    relaxed[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return [relaxed]


def spmv(row_start, columns, entries, x):
    return [np.add.reduceat(entries.astype(np.float64) * x[columns], row_start[:-1])]


def small_calls(a, x, y, calls):
    return saxpy(a, x, y)


def many_arrays(values, calls):
    return [values[..., 0].sum(dtype=np.float64).reshape(1)]
