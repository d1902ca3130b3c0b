"""The sparse MPM example, against its benchmark's NumPy version."""

import numpy as np
from numpy.testing import assert_allclose


def test_sparse_mpm_matches_numpy_and_activates_only_what_it_needs(device, module):
    example, benchmark = module("sparse_mpm"), module("sparse_grid")
    start = benchmark.scene(example, 3)
    jelly = example.Jelly(*start)
    for _ in range(4):
        before = jelly.position.to_numpy()
        jelly.step()

    expected = benchmark.numpy_velocity(example, *start, 4)
    assert_allclose(jelly.velocity.to_numpy(), expected, atol=1e-4)
    nodes = (before - 0.5).astype(int)[:, None] + list(np.ndindex(3, 3, 3))
    assert jelly.count_blocks() == len(np.unique(nodes.reshape(-1, 3) // example.BLOCK, axis=0))
    assert example.photograph(before, 40, 30).std() > 0.02
