"""Atomic updates that threads make to copies of their own, and lanes in serial loops."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

Array = lw.types.ndarray()
COUNT = 40_003
RANDOM = np.random.default_rng(0)


@pytest.fixture(
    params=[(1, 3), (8, 1), (8, 3), (16, 2)], ids=lambda p: f"width{p[0]}-threads{p[1]}"
)
def threaded(request):
    width, threads = request.param
    lw.init(arch=lw.cpu, simd_width=width, cpu_max_num_threads=threads, _always_vectorize=True)
    yield
    lw.reset()


@pytest.mark.parametrize("dtype", [np.int8, np.uint32, np.int64, np.float32])
def test_every_combiner(threaded, dtype):
    is_integer = np.issubdtype(dtype, np.integer)

    @lw.kernel
    def scatter(keys: Array, values: Array, sums: Array, lows: Array, highs: Array, bits: Array):
        for i in keys:
            sums[keys[i]] += values[i]
            if values[i] > 3:
                sums[keys[i] // 2] -= values[i]
            lw.atomic_min(lows[keys[i]], values[i])
            lw.atomic_max(highs[keys[i]], values[i])
            if lw.static(is_integer):
                bits[keys[i]] ^= values[i]

    keys = RANDOM.integers(0, 5000, COUNT).astype(np.int32)
    values = RANDOM.integers(0, 100, COUNT).astype(dtype)
    results = np.full((4, 5001), 50, dtype)
    expected = results.copy()
    scatter(keys, values, *results)

    np.add.at(expected[0], keys, values)
    np.subtract.at(expected[0], keys[values > 3] // 2, values[values > 3])
    np.minimum.at(expected[1], keys, values)
    np.maximum.at(expected[2], keys, values)
    if is_integer:
        np.bitwise_xor.at(expected[3], keys, values)
    assert_array_equal(results, expected)


@pytest.mark.parametrize("bins", [40, 700_000], ids=["copies", "atomics"])
@pytest.mark.parametrize("size", [2, 3, 7])
def test_vectors_in_a_slice(threaded, bins, size):
    grid = lw.Vector.field(size, lw.f32, shape=(2, bins), offset=(-1, 0))

    @lw.kernel
    def splat(keys: Array, frame: int):
        for i in keys:
            grid[frame, keys[i]] += lw.Vector([k + 1.0 for k in range(size)])

    keys = RANDOM.integers(0, 40, COUNT).astype(np.int32)
    splat(keys, 0)
    counts = np.bincount(keys, minlength=40)
    assert_array_equal(grid.to_numpy()[1, :40], np.outer(counts, np.arange(1, size + 1)))
    assert grid.to_numpy().sum() == COUNT * size * (size + 1) / 2


def test_what_lies_between_elements_is_untouched(threaded):
    @lw.kernel
    def count(keys: Array, bins: Array):
        for i in keys:
            bins[keys[i]] += 1.0

    keys = RANDOM.integers(-2, 52, COUNT).astype(np.int32)
    memory = np.zeros(100, np.float32)
    signalling_nan = 0x7F800001
    memory[::2].view(np.uint32)[:] = signalling_nan
    with pytest.warns(lw.OutOfBoundsWarning):
        count(keys, memory[::-2])
    assert_array_equal(memory[::-2], np.bincount(keys + 2)[2:52])
    assert_array_equal(memory[::2].view(np.uint32), signalling_nan)


def test_neighbours_and_tickets(threaded):
    @lw.kernel
    def spread(x: Array, y: Array, drawn: Array, tickets: Array):
        for i in x:
            y[i] += x[i]
            y[i + 2] -= 2 * x[i]
            tickets[i] = lw.atomic_add(drawn[i % 2], 1)

    x = RANDOM.integers(0, 9, COUNT).astype(np.int32)
    y, tickets = np.zeros(COUNT + 2, np.int32), np.zeros(COUNT, np.int32)
    spread(x, y, np.zeros(2, np.int32), tickets)
    assert_array_equal(y, np.convolve(x, [1, 0, -2]))
    assert_array_equal(np.sort(tickets[::2]), np.arange(COUNT // 2 + 1))


@pytest.mark.parametrize("worlds_first", [False, True])
def test_one_thread_has_lanes_across_worlds(cpu_compiled, worlds_first):
    cpu_compiled.init(cpu_max_num_threads=1)

    @lw.kernel
    def propagate(parent: Array, depth: Array):
        links, worlds = depth.shape
        for a, b in lw.ndrange(*((worlds, links) if lw.static(worlds_first) else (links, worlds))):
            link, world = (b, a) if lw.static(worlds_first) else (a, b)
            depth[link, world] += depth[parent[link], world]

    parent = np.array([0, 0, 1, 1, 3, 4, 6], np.int32)
    depth = RANDOM.integers(0, 9, (7, 37)).astype(np.int32)
    expected = depth.copy()
    propagate(parent, depth)
    for link, above in enumerate(parent):
        expected[link] += expected[above]
    assert_array_equal(depth, expected)
    if cpu_compiled.width > 1:
        assert f"lanes along axis {0 if worlds_first else 1}" in propagate.report()


def test_serialised_loops_keep_their_order(cpu_compiled):
    @lw.kernel
    def sweep(parent: Array, depth: Array) -> lw.f32:
        lw.loop_config(serialize=True)
        for world in range(depth.shape[1]):
            for link in range(depth.shape[0]):
                depth[link, world] += depth[parent[link], world]
        lw.loop_config(serialize=True)
        for world in range(1, depth.shape[1]):
            depth[0, world] += depth[0, world - 1]
        total = 0.0
        lw.loop_config(serialize=True)
        for world in range(depth.shape[1]):
            total += 1e8 if world == 0 else 1.0
        return total

    parent = np.array([0, 0, 1, 1, 3, 4, 6], np.int32)
    depth = RANDOM.integers(0, 9, (7, 3001)).astype(np.int32)
    expected = depth.copy()
    assert sweep(parent, depth) == 1e8
    for link, above in enumerate(parent):
        expected[link] += expected[above]
    expected[0] = np.cumsum(expected[0])
    assert_array_equal(depth, expected)
    assert sweep.report().count("serial loop") == 2
    assert sweep.report().count("parallel loop") == 1


@pytest.mark.parametrize("columns", [0, 5, 70])
def test_lanes_go_along_rows(cpu_compiled, columns):
    @lw.kernel
    def multiply(matrix: Array, x: Array, y: Array):
        for i in y:
            total = 1.0
            for j in range(matrix.shape[1]):
                total += matrix[i, j] * x[j]
            y[i] = total

    matrix = RANDOM.integers(0, 9, (19, 70)).astype(np.float32)[:, :columns]
    x, y = np.arange(columns, dtype=np.float32), np.zeros(19, np.float32)
    multiply(matrix, x, y)
    assert_array_equal(y, matrix @ x + 1)
    if columns > 0 and cpu_compiled.width > 1:
        assert "an inner loop has the lanes" in multiply.report()


def test_loops_over_wide_and_narrow_data_fall_back_to_atomics_alike():
    """With AVX-512, they pass masks to shared code in different ways."""

    @lw.kernel
    def kernel(wide: Array, narrow: Array, y: Array, totals: Array, n: int, gap: int):
        for i in range(n):
            totals[0] += wide[i]
            y[i] += 1
            y[i + gap] += 1
        for i in range(n + 1):
            totals[1] += narrow[i]
            y[i] += 1
            y[i + gap] += 1

    lw.init(cpu_max_num_threads=2)
    n = 200_000
    y, totals = np.zeros(100 * n, np.int32), np.zeros(2, np.int32)  # Too large to copy.
    kernel(np.ones(n, np.int32), np.ones(n + 1, np.uint8), y, totals, n, 3)
    assert_array_equal(totals, [n, n + 1])
    assert y.sum() == 4 * n + 2
