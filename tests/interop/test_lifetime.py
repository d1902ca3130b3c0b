"""A view owns its memory."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw

from .support import CONTAINERS, each, load, pattern, store


@each(CONTAINERS)
def test_views_outlive_their_owner_and_a_reset(make, order):
    x = make(lw.f32)
    values = pattern(x)
    store(x, values)
    view, capsule = x.to_numpy(copy=False), x.to_dlpack()
    lw.init()
    for export in (x.to_numpy, x.to_dlpack, x.__dlpack_device__, partial(lw.from_dlpack, x)):
        with pytest.raises(RuntimeError, match="freed by"):
            export()
    del x, export
    make(lw.f32).fill(7)
    assert np.array_equal(view, values)
    view[...] = 2
    assert (load(lw.from_dlpack(capsule)) == 2).all()


def test_a_reset_drops_the_cached_torch_view(new_buffers):
    x = lw.field(lw.f32, 3)
    view = x.to_torch(copy=False)
    lw.reset()
    with pytest.raises(RuntimeError, match="freed by"):
        x.to_torch(copy=False)
    assert (view.add_(1).sum(), new_buffers()) == (3, 1)
    del view
    assert new_buffers() == 0


@pytest.mark.parametrize("arguments", ["1 1500", "2 700 torch jax"])
def test_random_lifetimes(arguments):
    command = [sys.executable, Path(__file__).with_name("stress.py"), *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (0, "live buffers: 0\n"), done.stderr
    assert "Traceback" not in done.stderr
