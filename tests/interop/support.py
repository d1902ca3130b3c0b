"""Every kind of container, and the kernels that the tests of each library share."""

import numpy as np
import pytest

import lanewise as lw

DTYPES = [lw.u1, lw.i8, lw.i16, lw.i32, lw.i64, lw.u8, lw.u16, lw.u32, lw.u64]
DTYPES += [lw.f16, lw.bf16, lw.f32, lw.f64]
SHAPE = (2, 3, 4)
FIELD, NDARRAY, SOA = lw.Backend.FIELD, lw.Backend.NDARRAY, lw.Layout.SOA


def _cells(dtype, **options):
    inner = lw.types.struct(tag=lw.u8, vector=lw.types.vector(2, dtype))
    return lw.types.struct(flag=lw.u8, scalar=dtype, inner=inner).field(shape=SHAPE, **options)


# Each makes a container of a dtype. With it is the order in which its axes lie in memory.
COMPACT = {
    "field": (lambda t: lw.field(t, SHAPE), "012"),
    "field-0d": (lambda t: lw.field(t, ()), ""),
    "field-permuted": (lambda t: lw.field(t, SHAPE, order="kij"), "201"),
    "field-offset": (lambda t: lw.field(t, SHAPE, offset=(-1, 0, 5)), "012"),
    "vector-field": (lambda t: lw.Vector.field(2, t, SHAPE), "0123"),
    "vector-field-soa": (lambda t: lw.Vector.field(2, t, SHAPE, layout=SOA), "3012"),
    "matrix-field": (lambda t: lw.Matrix.field(2, 3, t, SHAPE, order="jik"), "10234"),
    "matrix-field-soa": (lambda t: lw.Matrix.field(2, 3, t, SHAPE, layout=SOA), "34012"),
    "ndarray": (lambda t: lw.ndarray(t, SHAPE), "012"),
    "ndarray-0d": (lambda t: lw.ndarray(t, ()), ""),
    "vector-ndarray": (lambda t: lw.Vector.ndarray(2, t, SHAPE), "0123"),
    "matrix-ndarray": (lambda t: lw.Matrix.ndarray(2, 3, t, SHAPE), "01234"),
    "tensor": (lambda t: lw.tensor(t, SHAPE), "012"),
    "tensor-permuted": (lambda t: lw.tensor(t, SHAPE, layout=(1, 2, 0)), "120"),
    "field-tensor": (lambda t: lw.tensor(t, SHAPE, backend=FIELD, layout=(2, 1, 0)), "210"),
    "vector-tensor": (lambda t: lw.Vector.tensor(2, t, SHAPE, layout=(2, 0, 1)), "2013"),
    "matrix-tensor": (lambda t: lw.Matrix.tensor(2, 3, t, SHAPE, backend=FIELD), "01234"),
    "soa-member": (lambda t: _cells(t, layout=SOA).scalar, "012"),
}
GAPPED = {
    "aos-member": (lambda t: _cells(t).scalar, "012"),
    "aos-nested-member": (lambda t: _cells(t).inner.vector, "0123"),
}
CONTAINERS = COMPACT | GAPPED


def each(containers):
    return pytest.mark.parametrize("make, order", containers.values(), ids=containers)


def pattern(x):
    """Zeros and ones, which every dtype holds, in the shape that the container exports."""
    shape = x.shape + x._element_shape
    return np.asarray(np.random.default_rng(0).integers(0, 2, shape) if shape else 1)


def _indices(x):
    for position in np.ndindex(x.shape):
        yield position, tuple(p + low for p, low in zip(position, x._origin))


def store(x, values):
    """Write element by element, which involves no export."""
    for position, index in _indices(x):
        x[index] = values[position].tolist()


def load(x):
    values = np.zeros(x.shape + x._element_shape)
    for position, index in _indices(x):
        values[position] = x[index].to_list() if x._element_shape else x[index]
    return values


def check_shared(x, order, address, strides, read, write):
    """Check that a library's view is the container's own memory, in both directions."""
    assert address == x._address
    assert "".join(map(str, np.argsort([-stride for stride in strides]))) == order
    values = pattern(x)
    store(x, values)
    assert np.array_equal(read(), values)
    if write is not None:
        write(np.asarray(1 - values))
        assert np.array_equal(load(x), 1 - values)


@lw.kernel
def add_one(x: lw.types.ndarray()):
    for index in lw.grouped(x):
        x[index] += 1


@lw.kernel
def total(x: lw.types.ndarray()) -> lw.f64:
    result = lw.f64(0)
    for index in lw.grouped(x):
        result += x[index]
    return result


@lw.kernel
def assign(target: lw.types.ndarray(), source: lw.types.ndarray()):
    lw.loop_config(serialize=True)
    for i in range(target.shape[0]):
        target[i] = source[i]
