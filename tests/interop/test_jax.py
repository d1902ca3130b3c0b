"""Sharing with JAX, whose arrays are immutable."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import lanewise as lw

from .support import COMPACT, DTYPES, GAPPED, add_one, check_shared, each, load, pattern, total


@pytest.fixture(autouse=True)
def on_the_cpu():
    with jax.default_device(jax.devices("cpu")[0]), jax.enable_x64(True):
        yield


@each(COMPACT)
def test_jax_shares_compact_containers(make, order):
    for dtype in DTYPES:
        x = make(dtype)
        shared = jax.dlpack.from_dlpack(x, copy=False)
        assert shared.dtype == dtype.numpy
        back = lw.from_dlpack(shared).to_numpy(copy=False)
        assert back.ctypes.data == x._address
        read = lambda: np.asarray(shared)  # noqa: E731
        check_shared(x, order, shared.unsafe_buffer_pointer(), back.strides, read, None)


@each(GAPPED)
def test_members_with_gaps_need_a_copy(make, order):
    for dtype in DTYPES:
        x = make(dtype)
        x.from_numpy(pattern(x))
        with pytest.raises(Exception, match=r"compact|align|strid"):
            jax.dlpack.from_dlpack(x, copy=False)
        assert np.array_equal(jnp.asarray(x.to_numpy()), load(x))


def test_imports_are_jaxs_memory_and_read_only():
    for dtype in DTYPES:
        source = jax.device_put(np.eye(3, dtype=dtype.numpy))
        x = lw.from_dlpack(source)
        assert (x.dtype, x._address) == (dtype, source.unsafe_buffer_pointer())
        assert np.array_equal(load(x), np.eye(3))
        with pytest.raises(ValueError, match="read-only"):
            x[0, 0] = 0


def test_kernels_read_pending_results_and_never_write():
    ones = jnp.ones((300, 300), jnp.float32)
    assert total(ones @ ones) == 300**3
    with pytest.raises(ValueError, match=r"argument 'x'.*read-only"):
        add_one(ones)


def test_jax_takes_the_object_and_not_a_capsule():
    with pytest.raises(TypeError):
        jax.dlpack.from_dlpack(lw.ndarray(lw.f32, 2).to_dlpack())


def test_jax_copies_what_is_not_aligned_to_64_bytes():
    whole = lw.ndarray(lw.f32, 32)
    part = lw.from_dlpack(whole.to_numpy(copy=False)[1:])
    assert jax.dlpack.from_dlpack(part).unsafe_buffer_pointer() != part._address
    with pytest.raises(Exception, match="align"):
        jax.dlpack.from_dlpack(part, copy=False)


def test_without_x64_jax_narrows_a_copy():
    x = lw.ndarray(lw.f64, 2)
    with jax.enable_x64(False):
        narrowed = jax.dlpack.from_dlpack(x).block_until_ready()
    x[0] = 1
    assert (narrowed.dtype, narrowed.tolist()) == (np.float32, [0, 0])
