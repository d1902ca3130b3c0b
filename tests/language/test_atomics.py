"""Atomic updates, with lanes and threads that hit the same address."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import FLOATS, INTEGERS, TRIP_COUNTS, Array, N, Template, any_bits, blank, integers

UFUNCS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def operands(name, n, dtype):
    """Return values whose combination is exact in any order, and does not saturate."""
    if dtype in FLOATS:
        if name != "mul":
            return integers(n, -99, 99, dtype=dtype)
        return np.random.default_rng(0).choice([0.5, 2, -1, 1, 1], n).astype(dtype)
    bits = any_bits(n, dtype)
    rare = np.where(np.arange(n) % 19 == 0, bits & any_bits(n, dtype, seed=1), 0).astype(dtype)
    return {"mul": bits | 1, "or": rare, "and": ~rare}.get(name, bits)


@pytest.mark.parametrize("dtype", [*INTEGERS, *FLOATS])
def test_every_operation_with_colliding_lanes(backend, dtype):
    names = list(UFUNCS)[: 5 if dtype in FLOATS else 8]
    atomics = [getattr(lw, f"atomic_{name}") for name in names]

    @lw.kernel
    def kernel(slot: Array, x: Array, unread: Array, read: Array, old: Array):
        for i in slot:
            for k, atomic in lw.static(enumerate(atomics)):
                atomic(unread[k, slot[i]], x[k, i])
                old[k, i] = atomic(read[k, slot[i]], x[k, i])

    n, slots = 211, 5
    slot, x = integers(n, 0, slots), np.array([operands(name, n, dtype) for name in names])
    slot[16:48] = 2
    start = np.full((len(names), slots), 85, dtype)
    unread, read, old = start.copy(), start.copy(), blank(x.shape, dtype)
    kernel(slot, x, unread, read, old)
    for k, name in enumerate(names):
        expected = start[k].copy()
        UFUNCS[name].at(expected, slot, x[k])
        assert_array_equal([unread[k], read[k]], [expected, expected], err_msg=name)
        # In any order, every value that a cell takes is seen by the next update or is its last.
        for s in range(slots):
            seen = old[k, slot == s]
            written = UFUNCS[name](seen, x[k, slot == s])
            assert sorted([*seen, read[k, s]]) == sorted([start[k, s], *written]), name


def test_augmented_assignments_are_atomic(backend):
    @lw.kernel
    def kernel(x: Array, cells: Array):
        for i in x:
            k = x[i] % 3
            cells[0, k] += x[i]
            cells[1, k] -= x[i]
            cells[2, k] &= ~(1 << x[i])
            cells[3, k] |= 1 << x[i]
            cells[4, k] ^= i

    x = integers(20000)
    cells = np.full((5, 3), 0x55555, np.int32)
    expected = cells.copy()
    kernel(x, cells)
    updates = {"add": x, "sub": x, "and": ~(1 << x), "or": 1 << x, "xor": np.arange(len(x))}
    for row, (name, values) in zip(expected, updates.items(), strict=True):
        UFUNCS[name].at(row, x % 3, values.astype(np.int32))
    assert_array_equal(cells, expected)


def test_tickets_compact_a_stream(backend):
    @lw.kernel
    def kernel(n: int, x: Array, kept: Array, count: Array, tickets: Array) -> int:
        issued = 0
        for i in range(n):
            if x[i] > 11:
                kept[lw.atomic_add(count[0], 1)] = i
            tickets[i] = lw.atomic_add(issued, 2)
        return issued

    for n in TRIP_COUNTS:
        x, kept, count, tickets = integers(n + 1), blank(n + 1), np.int32([0]), blank(n + 1)
        assert kernel(n, x, kept, count, tickets) == 2 * n
        assert sorted(kept[: count[0]]) == np.flatnonzero(x[:n] > 11).tolist()
        assert sorted(tickets[:n]) == list(range(0, 2 * n, 2))


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_histograms_of_any_size(compiled, dtype):
    @lw.kernel
    def kernel(slot: Array, weight: Array, bins: Array):
        for i in slot:
            if weight[i] != 3:
                bins[slot[i]] += weight[i]

    for n, size in [(0, 4), (5, 1000), (300_000, 1), (300_000, 256), (300_000, 500_000)]:
        slot, weight = integers(n, 0, size), integers(n, 0, 5, dtype=dtype, seed=1)
        storage = np.full(2 * size, 7, dtype)
        kernel(slot, weight, storage[::2])
        assert_array_equal(storage[::2], 7 + np.bincount(slot, weight * (weight != 3), size))
        assert_array_equal(storage[1::2], 7)


def test_target_that_is_also_read_or_passed_twice(compiled):
    @lw.kernel
    def kernel(n: int, bins: Array, same: Array, seen: Array):
        for i in range(n):
            bins[i % 4] += 1
            seen[i] = same[i % 4]

    @lw.kernel
    def two_operations(n: int, bins: Array):
        for i in range(n):
            bins[i % 4] += 1
            lw.atomic_max(bins[4 + i % 4], i)

    n = 100_000
    bins, seen = np.zeros(8, np.int32), blank(n)
    kernel(n, bins, bins, seen)
    assert seen.min() >= 1
    assert seen.max() == n // 4
    two_operations(n, bins)
    assert bins.tolist() == [n // 2] * 4 + list(range(n - 4, n))


def test_neighbouring_iterations_update_one_cell(backend):
    @lw.kernel
    def kernel(n: int, x: Array, out: Array):
        for i in range(n):
            out[0, i] += x[i]
            out[0, i + 1] += x[i]
            out[1, i // 3] += x[i]
        for i, j in lw.ndrange(3, n):
            out[2, j] += x[j] * i
            out[3, i] += x[j]

    for n in TRIP_COUNTS:
        x, out = integers(n + 3), np.zeros((4, n + 3), np.int32)
        x[n:] = 0
        kernel(n, x, out)
        thirds = np.bincount(np.arange(n + 3) // 3, x, n + 3)
        assert_array_equal(out[:3], [x + np.roll(x, 1), thirds, 3 * x])
        assert out[3].tolist() == [x.sum()] * 3 + [0] * n


@pytest.mark.parametrize("layout", ["AOS", "SOA"])
def test_particles_scatter_vectors_to_a_grid(backend, layout):
    momentum = lw.Vector.field(3, lw.f32, shape=(6, 6), layout=getattr(lw.Layout, layout))
    mass = lw.field(lw.f32, shape=(6, 6))

    @lw.kernel
    def kernel(base: lw.types.ndarray(lw.math.ivec2, 1), v: lw.types.ndarray(lw.math.vec3, 1)):
        for p in base:
            for offset in lw.static(lw.grouped(lw.ndrange(2, 2))):
                momentum[base[p] + offset] += v[p] * (1 + offset.x)
                mass[base[p] + offset] += 1

    base, v = integers((3001, 2), 0, 5), integers((3001, 3), dtype="float32")
    kernel(base, v)
    expected = np.zeros((6, 6, 4))
    for di, dj in np.ndindex(2, 2):
        np.add.at(expected, (base[:, 0] + di, base[:, 1] + dj), np.c_[v * (1 + di), np.ones(3001)])
    assert_array_equal(momentum.to_numpy(), expected[..., :3])
    assert_array_equal(mass.to_numpy(), expected[..., 3])


def test_atomics_on_private_locals_and_references(backend):
    @lw.func
    def deposit(target: Template, amount):
        target += amount

    @lw.kernel
    def kernel(x: Array, out: Array, total: Array):
        for i in x:
            local = 10
            out[i, 0] = lw.atomic_min(local, x[i])
            out[i, 1] = lw.atomic_mul(local, 3)
            v = lw.Vector([local, 5])
            old = lw.atomic_max(v, lw.Vector([20, x[i]]))
            lw.atomic_sub(v[i % 2], 1)
            out[i, 2], out[i, 3], out[i, 4] = old.x, v.x, v.y
            deposit(total[0], x[i])

    x, out, total = integers(N), blank((N, 5)), np.int32([0])
    kernel(x, out, total)
    low, odd = np.minimum(x, 10), np.arange(N) % 2
    last = [np.maximum(3 * low, 20) - (1 - odd), np.maximum(x, 5) - odd]
    assert_array_equal(out.T, [np.full(N, 10), low, 3 * low, *last])
    assert total[0] == x.sum()


def test_operand_is_cast_to_the_target_first(frontend):
    @lw.kernel
    def kernel(cells: Array, x: float):
        cells[0] += x

    cells = np.int32([5])
    with pytest.warns(Warning):
        kernel(cells, -0.75)
    assert cells[0] == 5
