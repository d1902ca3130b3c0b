"""`deterministic=True` gives the same bits in every run, on any number of threads."""

import numpy as np
import pytest

import lanewise as lw

Array = lw.types.ndarray()


@lw.kernel
def scatter(x: Array, bins: Array, order: Array) -> float:
    total = 0.0
    ticket = 0
    for i in x:
        bins[(i * 7) % 61] += x[i] * lw.random()
        total += x[i]
    for i in x:
        order[lw.atomic_add(ticket, 1)] = i
    for i in x:
        bins[61] = x[i]
    return total


@lw.kernel
def energy(x: Array, loss: Array):
    for i in range(100_000):
        loss[None] += lw.sin(x[i % 13] * i)


@lw.native
def statistics(x):
    a = x[:90_000].reshape(300, 300)
    return np.histogram(x, 9, weights=x)[0], (a @ a).sum(axis=0)


def outcome(**options):
    lw.init(deterministic=True, **options)
    x = np.random.default_rng(0).normal(size=200_000).astype(np.float32)
    bins, order = np.zeros(62, np.float32), np.zeros(x.size, np.int32)
    total = scatter(x, bins, order)
    weights, loss = (lw.ndarray(float, shape, needs_grad=True) for shape in (13, ()))
    weights.from_numpy(x[:13])
    with lw.ad.Tape(loss):
        energy(weights, loss)
    assert (order == np.arange(x.size)).all()
    assert bins[61] == x[-1]
    assert total == pytest.approx(x.sum(dtype=np.float64), abs=0.01)
    parts = [bins, total, loss[None], weights.grad.to_numpy(), *statistics(x)]
    return [np.asarray(part).tobytes() for part in parts]


def test_atomics_races_gradients_and_products_repeat_bit_for_bit(tmp_path):
    cached = {"offline_cache": True, "offline_cache_file_path": tmp_path}
    first = outcome(cpu_max_num_threads=2, **cached)
    for threads in (1, 2, 5):
        assert outcome(cpu_max_num_threads=threads, **cached) == first
    assert outcome(cpu_max_num_threads=3) == first
