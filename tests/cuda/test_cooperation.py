"""Blocks, shared arrays, barriers and shuffles."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

pytestmark = pytest.mark.usefixtures("cuda")
block, warp = lw.simt.block, lw.simt.warp
FULL = 0xFFFFFFFF


def field_of(array, dtype=None, ndim=None):
    dtype = dtype or (lw.f32 if array.dtype.kind == "f" else lw.i32)
    field = lw.field(dtype, array.shape[:ndim])
    field.from_numpy(array)
    return field


def numbers(*shape, dtype=np.int32):
    return np.random.default_rng(0).integers(-99, 100, shape).astype(dtype)


def blocks_of(array, size):
    return np.split(array, range(size, len(array), size))


def thread_indices(count, block_dim=None):
    out = lw.Vector.field(2, lw.i32, count)

    @lw.kernel
    def number():
        lw.loop_config(block_dim=block_dim)
        for i in range(count):
            out[i] = [block.thread_idx(), block.global_thread_idx()]

    number()
    return out.to_numpy().T


@pytest.mark.parametrize("size", [1, 7, 32, 96, 1024])
def test_block_dim_sets_the_thread_indices(size):
    count = 2 * size + 3
    local, overall = thread_indices(count, size)
    assert_array_equal(local, np.arange(count) % size)
    assert_array_equal(overall, np.arange(count))


def test_default_block_dim(cuda):
    assert_array_equal(thread_indices(300)[0], np.arange(300) % 128)
    cuda.init(default_gpu_block_dim=48)
    assert_array_equal(thread_indices(300)[0], np.arange(300) % 48)
    with pytest.raises(ValueError, match="default_gpu_block_dim must be an integer from 1 to 1024"):
        cuda.init(default_gpu_block_dim=1025)


def test_block_dim_holds_for_one_loop_even_inside_a_func():
    out = lw.field(lw.i32, (3, 200))

    @lw.func
    def number(row: lw.template()):
        for i in range(200):
            out[row, i] = block.thread_idx()

    @lw.kernel
    def thrice():
        lw.loop_config(block_dim=16)
        number(0)
        number(1)
        lw.loop_config(block_dim=40)
        number(2)

    thrice()
    assert_array_equal(out.to_numpy(), np.arange(200) % np.array([[16], [128], [40]]))


@pytest.mark.parametrize("count", [128, 130, 100, 5])
def test_sync_with_a_partial_last_block(count):
    data = numbers(count)
    x = field_of(data)

    @lw.kernel
    def reverse_blocks():
        lw.loop_config(block_dim=64)
        for i in range(count):
            tile = block.SharedArray(64, lw.i32)
            t = block.thread_idx()
            tile[t] = x[i]
            block.sync()
            x[i] = tile[min(64, count - (i - t)) - 1 - t]

    reverse_blocks()
    assert_array_equal(x.to_numpy(), np.concatenate([b[::-1] for b in blocks_of(data, 64)]))


def test_each_block_of_a_long_loop_has_the_shared_array_to_itself(cuda):
    """There are more blocks than the grid has, so threads come round again to the same array."""
    count = 64 * 1100 if cuda.simulated else 1 << 25
    data = numbers(count)
    x = field_of(data)

    @lw.kernel
    def reverse_blocks():
        lw.loop_config(block_dim=64)
        for i in range(count):
            tile = block.SharedArray(64, lw.i32)
            tile[i & 63] = x[i]
            block.sync()
            x[i] = tile[63 - (i & 63)]

    reverse_blocks()
    assert_array_equal(x.to_numpy(), data.reshape(-1, 64)[:, ::-1].ravel())


def test_tiled_transpose():
    rows, columns, side = 24, 40, 8
    data = numbers(rows, columns, dtype=np.float32)
    x, out = field_of(data), lw.field(lw.f32, (columns, rows))

    @lw.kernel
    def transpose():
        lw.loop_config(block_dim=side * side)
        for a, b, i, j in lw.ndrange(rows // side, columns // side, side, side):
            tile = block.SharedArray((side, side + 1), lw.f32)
            tile[i, j] = x[a * side + i, b * side + j]
            block.sync()
            out[b * side + i, a * side + j] = tile[j, i]

    transpose()
    assert_array_equal(out.to_numpy(), data.T)


def test_block_scan_through_a_func():
    data = numbers(300)
    x = field_of(data)

    @lw.func
    def scan(sums: lw.template(), t):
        distance = 1
        while distance < 128:
            block.sync()
            earlier = sums[t - distance] if t >= distance else 0
            block.sync()
            sums[t] += earlier
            distance *= 2

    @lw.kernel
    def prefix_sums():
        for i in x:
            sums = block.SharedArray(128, lw.i32)
            sums[block.thread_idx()] = x[i]
            scan(sums, block.thread_idx())
            x[i] = sums[block.thread_idx()]

    prefix_sums()
    assert_array_equal(x.to_numpy(), np.concatenate([b.cumsum() for b in blocks_of(data, 128)]))


@pytest.mark.parametrize("dtype", [lw.i32, lw.i64, lw.f32, lw.f64, lw.i16], ids=str)
def test_atomics_on_a_shared_array(dtype):
    data = numbers(3, 64)
    x, out = field_of(data.ravel()), lw.field(dtype, (3, 4))

    @lw.kernel
    def summarize():
        lw.loop_config(block_dim=64)
        for i in x:
            t, value = block.thread_idx(), lw.cast(x[i], dtype)
            results = block.SharedArray(4, dtype)
            if t < 4:
                results[t] = lw.cast(0, dtype)
            block.sync()
            results[0] += value
            results[1] -= value
            lw.atomic_min(results[2], value)
            lw.atomic_max(results[3], value)
            block.sync()
            if t < 4:
                out[i // 64, t] = results[t]

    summarize()
    assert_array_equal(out.to_numpy().T, [data.sum(1), -data.sum(1), data.min(1), data.max(1)])


@pytest.mark.parametrize("element", [lw.math.vec3, lw.math.mat2], ids=["vec3", "mat2"])
def test_shared_arrays_of_vectors_and_matrices(element):
    data = numbers(2, 32, *((3,) if element is lw.math.vec3 else (2, 2)), dtype=np.float32)
    x = field_of(data, element, ndim=2)

    @lw.kernel
    def add_total_to_neighbour():
        lw.loop_config(block_dim=32)
        for b, t in x:
            tile = block.SharedArray(32, element)
            total = block.SharedArray(1, element)
            tile[t] = x[b, t]
            if t == 0:
                total[0] = element(0.0)
            block.sync()
            total[0] += tile[t]
            block.sync()
            x[b, t] = tile[(t + 1) % 32] + total[0]

    add_total_to_neighbour()
    assert_array_equal(x.to_numpy(), np.roll(data, -1, 1) + data.sum(1, keepdims=True))


LANES = np.arange(32)
SOURCES = {
    "sync": np.full(32, 5),
    "up": np.where(LANES >= 5, LANES - 5, LANES),
    "down": np.where(LANES + 5 < 32, LANES + 5, LANES),
    "xor": LANES ^ 5,
}


@pytest.mark.parametrize("name", [name for name in warp.__all__ if name.startswith("shfl")])
def test_shuffle(name):
    _, mode, dtype = name.split("_")
    data = numbers(96) if dtype == "i32" else numbers(96, dtype=np.float32) / 8
    x, shuffle = field_of(data), getattr(warp, name)

    @lw.kernel
    def exchange():
        lw.loop_config(block_dim=64)
        for i in x:
            x[i] = shuffle(FULL, x[i], 5)

    exchange()
    assert_array_equal(x.to_numpy(), data.reshape(-1, 32)[:, SOURCES[mode]].ravel())


def test_half_of_a_warp_shuffles_and_syncs():
    data = numbers(32)
    x = field_of(data)

    @lw.kernel
    def exchange():
        lw.loop_config(block_dim=32)
        for i in x:
            tile = block.SharedArray(16, lw.i32)
            if i < 16:
                tile[i] = warp.shfl_sync_i32(0xFFFF, x[i], (i + 1) % 16)
                warp.sync(0xFFFF)
                x[i] = tile[15 - i]

    exchange()
    assert_array_equal(x.to_numpy(), [*np.roll(data[:16], -1)[::-1], *data[16:]])


@pytest.mark.parametrize("count", [192, 202])
def test_reduction_in_a_loop_that_also_syncs(count):
    data = numbers(count)
    x = field_of(data)

    @lw.kernel
    def sum_of_pairs() -> lw.i32:
        total = 0
        lw.loop_config(block_dim=64)
        for i in x:
            tile = block.SharedArray(64, lw.i32)
            t = block.thread_idx()
            tile[t] = x[i]
            block.sync()
            total += tile[t] * tile[t ^ 1]
        return total

    assert sum_of_pairs() == 2 * data[::2] @ data[1::2]


def test_shared_arrays_have_the_bounds_guard():
    out = lw.field(lw.i32, 32)

    @lw.kernel
    def shift():
        for i in out:
            tile = block.SharedArray(32, lw.i32)
            tile[i] = i + 1
            block.sync()
            out[i] = tile[i + 1]

    with pytest.warns(lw.OutOfBoundsWarning, match="tile"):
        shift()
        lw.sync()
    assert out.to_numpy().tolist() == [*range(2, 33), 0]


@pytest.mark.parametrize("size", [0, -32, 1025])
def test_block_dim_out_of_range(size):
    with pytest.raises(lw.LanewiseTypeError, match=f"from 1 to 1024, not {size}"):
        thread_indices(4, size)


@pytest.mark.parametrize("shape", [0, (4, -1), 12289, (128, 128), (1 << 62, 4)], ids=str)
def test_shared_array_of_a_bad_shape(shape):
    @lw.kernel
    def share():
        for _ in range(4):
            block.SharedArray(shape, lw.f32)

    with pytest.raises(lw.LanewiseTypeError, match="positive extents and at most 49152 bytes"):
        share()


def test_shared_arrays_that_are_too_large_together():
    out = lw.field(lw.f32, 4)

    @lw.kernel
    def share():
        for i in out:
            a = block.SharedArray(8000, lw.f32)
            b = block.SharedArray(8000, lw.f32)
            a[i], b[i] = 1.0, 2.0
            block.sync()
            out[i] = a[3 - i] + b[3 - i]

    with pytest.raises(lw.LanewiseCompilationError, match=r"(?s)64000 bytes.*49152.*SharedArray"):
        share()


def test_misuse_is_a_compile_error():
    @lw.kernel
    def outside_a_loop():
        block.sync()

    @lw.kernel
    def shape_from_run_time(n: lw.i32):
        for _ in range(4):
            block.SharedArray(n, lw.f32)

    @lw.kernel
    def shuffle_a_vector():
        for i in range(32):
            warp.shfl_up_i32(FULL, lw.Vector([i, i]), 1)

    @lw.func
    def make():
        return block.SharedArray(4, lw.f32)

    @lw.kernel
    def return_from_a_func():
        for _ in range(4):
            make()

    for call, message in [
        (outside_a_loop, "only inside a parallel loop"),
        (lambda: shape_from_run_time(4), "the shape of a SharedArray"),
        (shuffle_a_vector, "expected a scalar"),
        (return_from_a_func, "cannot return a SharedArray"),
    ]:
        with pytest.raises(lw.LanewiseCompilationError, match=message):
            call()
