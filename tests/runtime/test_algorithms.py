"""`lw.algorithms`, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw
from lanewise.algorithms import PrefixSumExecutor, parallel_sort

LENGTHS = (0, 1, 2, 3, 255, 256, 257, 1000, 70_001)


@pytest.mark.filterwarnings("error")
def test_sort_is_stable_and_puts_nan_last():
    for n in LENGTHS:
        keys = np.random.default_rng(n).integers(-50, 50, n).astype(np.float32)
        keys[::17] = np.nan
        values, order = np.arange(n), np.argsort(keys, kind="stable")
        expected = keys[order]
        parallel_sort(keys, values)
        assert_array_equal(keys, expected)
        assert_array_equal(values, order)


def test_sort_takes_fields_and_ndarrays():
    data = np.random.default_rng(0).permutation(600)
    keys, values = lw.field(lw.i32, 600, offset=-7), lw.Vector.ndarray(2, lw.f32, 600)
    keys.from_numpy(data)
    values.from_numpy(np.stack([data, -data], axis=1))
    parallel_sort(keys, values)
    assert_array_equal(keys.to_numpy(), np.arange(600))
    assert_array_equal(values.to_numpy().T, [np.arange(600), -np.arange(600)])


@pytest.mark.filterwarnings("error")
def test_prefix_sum_stops_at_its_length():
    for n in LENGTHS:
        data = np.random.default_rng(n).integers(-(2**30), 2**30, n + 2, np.int32)
        expected = [*np.cumsum(data[:n], dtype=np.int32), *data[n:]]
        PrefixSumExecutor(n).run(data)
        assert_array_equal(data, expected)
    field = lw.field(lw.i32, 600)
    field.fill(1)
    PrefixSumExecutor(600).run(field)
    assert_array_equal(field.to_numpy(), np.arange(1, 601))


def test_bad_arguments():
    with pytest.raises(TypeError, match="not list"):
        parallel_sort([2, 1])
    with pytest.raises(ValueError, match="one axis"):
        parallel_sort(np.zeros((2, 2)))
    with pytest.raises(ValueError, match="3 keys, but 2 values"):
        parallel_sort(np.zeros(3), np.zeros(2))
    with pytest.raises(ValueError, match="the array has 2"):
        PrefixSumExecutor(3).run(np.zeros(2, np.int32))


@pytest.mark.parametrize(("dtype", "end_bit"), [(lw.f32, 32), (lw.i64, 64), (lw.u32, 16)], ids=str)
def test_sort_within_a_kernel_is_stable(dtype, end_bit):
    Array = lw.types.ndarray()

    @lw.kernel
    def run(keys: Array, spare: Array, values: Array, moved: Array, scratch: Array, n: Array):
        lw.algorithms.sort(keys, spare, values, moved, scratch, n, dtype, True, end_bit, 2)

    count = 3000
    drawn = np.random.default_rng(0).integers(-300, 300, count + 5) * 1001
    keys = (abs(drawn) if dtype is lw.u32 else drawn).astype(dtype.numpy)
    order = np.argsort(keys[:count] % 2**16 if end_bit == 16 else keys[:count], kind="stable")
    expected = np.concatenate([keys[order], keys[count:]])
    values = np.arange(count, dtype=np.int32)
    scratch = np.empty(lw.algorithms.sort_scratch_slots(count), np.uint32)
    run(keys, keys.copy(), values, values.copy(), scratch, np.array(count, np.int32))
    assert_array_equal(keys, expected)
    assert_array_equal(values, order)
