"""Lanewise against what Quadrants gave. `make differential ARGS=--record` records that anew."""

import numpy as np
import pytest

from . import catalogue, results

RECORDED = results.load(results.RECORDING)


def test_every_program_is_recorded():
    assert sorted(catalogue.names()) == sorted(RECORDED)


@pytest.mark.parametrize("name", RECORDED)
def test_agrees_with_quadrants(name, cpu_and_cuda, stand_ins):
    result = catalogue.run(name, cpu_and_cuda.init)
    assert not list(results.differences(result, RECORDED[name]))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (1, 1.0),
        (2**60, 2**60 + 1),
        (1.0, 1.0001),
        (float("nan"), 1.0),
        ([1], [1, 1]),
        (np.ones(2, np.float32), np.ones(2)),
        (np.ones((2, 1)), np.ones(2)),
        (np.array([np.inf, 1.0]), np.array([np.inf, 1.000001])),
        ({"a": np.arange(2)}, {"a": np.arange(1, 3)}),
    ],
)
def test_comparison_sees_a_difference(ours, theirs):
    assert list(results.differences(results.encode(ours), results.encode(theirs)))
    assert not list(results.differences(results.encode(ours), results.encode(ours)))
