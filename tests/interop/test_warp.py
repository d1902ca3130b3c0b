"""Sharing with Warp, which knows only legacy capsules."""

import numpy as np
import pytest
import warp as wp

import lanewise as lw

from .abi import Producer
from .support import CONTAINERS, DTYPES, add_one, check_shared, each

# Warp's arrays have one to four axes.
SUITABLE = {name: entry for name, entry in CONTAINERS.items() if 1 <= len(entry[1]) <= 4}


@pytest.fixture(autouse=True, scope="module")
def started(tmp_path_factory):
    wp.config.kernel_cache_dir = str(tmp_path_factory.mktemp("warp"))
    wp.init()


def check_array(x, order, array):
    view = array.numpy().view(x.dtype.numpy)
    write = lambda values: np.copyto(view, values, casting="unsafe")  # noqa: E731
    check_shared(x, order, array.ptr, array.strides, view.copy, write)


@each(SUITABLE)
def test_views_are_the_containers_memory(make, order):
    for dtype in DTYPES:
        x = make(dtype)
        check_array(x, order, wp.from_dlpack(x))


def test_imports_and_arguments_are_warps_memory():
    for dtype in DTYPES:
        source = wp.zeros((3, 4), getattr(wp, str(dtype.numpy)), device="cpu")
        for array, order in ((source, "01"), (source.transpose(), "10"), (source[1:, ::2], "01")):
            check_array(lw.from_dlpack(array, dtype if dtype is not lw.u1 else None), order, array)
    points = wp.zeros(5, wp.vec3, device="cpu")
    add_one(points)
    assert lw.from_dlpack(points, lw.math.vec3)[4].to_list() == [1, 1, 1]


def test_warp_needs_the_offset_folded_into_the_address():
    x = lw.from_dlpack(Producer((2,), byte_offset=8))
    assert wp.from_dlpack(x).numpy().tolist() == [2, 3]
