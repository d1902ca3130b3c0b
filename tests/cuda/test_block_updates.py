"""Updates of small arrays, which each block gathers in shared memory before it merges them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

pytestmark = pytest.mark.usefixtures("cuda")
COUNT = 700
UPDATES = {
    "add": (lw.atomic_add, np.add),
    "sub": (lw.atomic_sub, np.subtract),
    "min": (lw.atomic_min, np.minimum),
    "max": (lw.atomic_max, np.maximum),
    "and": (lw.atomic_and, np.bitwise_and),
    "or": (lw.atomic_or, np.bitwise_or),
    "xor": (lw.atomic_xor, np.bitwise_xor),
}


def integers(low, high, shape=COUNT, dtype=np.int32):
    return np.random.default_rng(high).integers(low, high, shape).astype(dtype)


def on_device(array):
    copy = lw.ndarray(getattr(lw, f"{array.dtype.kind}{8 * array.itemsize}"), array.shape)
    copy.from_numpy(array)
    return copy


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *((name, "i4") for name in UPDATES),
        ("sub", "f4"),
        ("min", "f4"),
        ("add", "f8"),
        ("max", "u8"),
    ],
)
def test_updates_within_and_beyond_the_copied_part(name, dtype):
    atomic, ufunc = UPDATES[name]

    @lw.kernel
    def scatter(bins: lw.types.ndarray(), keys: lw.types.ndarray(), values: lw.types.ndarray()):
        for i in keys:
            atomic(bins[keys[i]], values[i])

    expected = integers(0, 500, 1500, dtype)
    keys, values = 4 * integers(0, 375), integers(0, 1000, dtype=dtype)
    bins = on_device(expected)
    scatter(bins, on_device(keys), on_device(values))
    ufunc.at(expected, keys, values)
    assert_array_equal(bins.to_numpy(), expected)


def test_several_fields_with_a_reduction_and_an_odd_block():
    keys = integers(0, 35)
    pairs, counts = lw.Vector.field(2, lw.f32, (5, 7)), lw.field(lw.i32, 35)

    @lw.kernel
    def scatter(keys: lw.types.ndarray()) -> lw.i32:
        total = 0
        lw.loop_config(block_dim=24)
        for i in keys:
            if i % 2 == 1:
                continue
            pairs[keys[i] // 7, keys[i] % 7] += lw.Vector([1.0, lw.cast(i, lw.f32)])
            counts[keys[i]] += 3
            counts[keys[i]] -= 1
            total += keys[i]
        return total

    assert scatter(on_device(keys)) == keys[::2].sum()
    hits = np.bincount(keys[::2], minlength=35)
    sums = np.bincount(keys[::2], np.arange(0, COUNT, 2), minlength=35)
    assert_array_equal(counts.to_numpy(), 2 * hits)
    assert_array_equal(pairs.to_numpy().reshape(35, 2).T, [hits, sums])


@pytest.mark.filterwarnings("ignore::lanewise.PerformanceWarning")
@pytest.mark.parametrize("step", [3, -2])
def test_a_strided_target_keeps_its_gaps(step):
    @lw.kernel
    def count(bins: lw.types.ndarray(), keys: lw.types.ndarray()):
        for i in keys:
            bins[keys[i]] += 1

    keys, actual, expected = integers(0, 10), np.zeros(30, np.int32), np.zeros(30, np.int32)
    count(actual[::step], keys)
    np.add.at(expected[::step], keys, 1)
    assert_array_equal(actual, expected)


def test_an_update_whose_result_is_used_sees_every_block():
    @lw.kernel
    def deal(counters: lw.types.ndarray(), tickets: lw.types.ndarray()):
        for i in tickets:
            tickets[i] = lw.atomic_add(counters[i % 2], 1)

    tickets = lw.ndarray(lw.i32, COUNT)
    deal(lw.ndarray(lw.i32, 2), tickets)
    assert_array_equal(np.sort(tickets.to_numpy()), np.arange(COUNT) // 2)
