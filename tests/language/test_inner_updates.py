"""Updates that an inner loop repeats on one element, which are totalled ahead of memory."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import Array, N, integers


def test_pairs_push_each_other_apart(backend):
    @lw.kernel
    def push(x: lw.types.ndarray(lw.math.vec2, 1), force: lw.types.ndarray(lw.math.vec2, 1)):
        for i in x:
            for j in range(i + 1, x.shape[0]):
                gap = x[i] - x[j]
                if gap.x > 2:
                    force[i] += gap
                    force[j] -= gap

    x = integers((N, 2), dtype="float32")
    force = np.ones_like(x)
    push(x, force)
    gaps = x[:, None] - x
    gaps *= np.triu(gaps[..., 0] > 2)[..., None]
    assert_array_equal(force, 1 + gaps.sum(1) - gaps.sum(0))


def test_a_loop_that_reads_its_total_sees_each_update(backend):
    @lw.kernel
    def double(x: Array, steps: Array):
        for i in x:
            for _ in range(steps[i]):
                x[i] += x[i]

    x, steps = integers(N), integers(N, 0, 6, seed=1)
    expected = x << steps
    double(x, steps)
    assert_array_equal(x, expected)


def test_only_an_update_that_runs_is_out_of_bounds(backend):
    @lw.kernel
    def tally(counts: Array, steps: Array):
        for i in steps:
            for j in range(steps[i]):
                lw.atomic_max(counts[i], j)

    counts, steps = np.zeros(40, np.int32), integers(N, 1, 9)
    steps[40:] = 0
    tally(counts, steps)
    assert_array_equal(counts, steps[:40] - 1)
    steps[50] = 3
    with pytest.warns(lw.OutOfBoundsWarning):
        tally(counts, steps)
        lw.sync()


@pytest.mark.parametrize("kept", [1, 5, 9])
def test_lanes_that_skip_a_scatter_add_nothing(compiled, kept):
    @lw.kernel
    def count(values: Array, counts: Array):
        for i in values:
            if values[i] < kept:
                counts[values[i]] += 0.5

    values, counts = integers(20_000, 0, 10), np.full(kept, -0.0, np.float32)
    count(values, counts)
    assert_array_equal(counts, np.bincount(values)[:kept] / 2)
