"""Fields and ndarrays in kernels: the layout changes addresses and nothing else."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import TRIP_COUNTS, Array, N, Template, blank, field_of, integers


@pytest.mark.parametrize(
    ("order", "offset"),
    [("ijk", (-2, 100, -9)), ("kji", None), ("jki", (1, -4, 3)), ("ikj", None)],
    ids=str,
)
def test_axis_order_and_offset(backend, order, offset):
    shape = (17, 5, 19)
    values, origin = integers(shape), offset or (0, 0, 0)
    x, plain = field_of(values, order=order, offset=offset), field_of(blank(shape))

    @lw.kernel
    def kernel():
        for i, j, k in x:
            x[i, j, k] += (i * 1000 + j) * 1000 + k
        for index in lw.grouped(plain):
            plain[index] = x[index + lw.Vector(origin)]

    kernel()
    i, j, k = (index + low for index, low in zip(np.indices(shape), origin, strict=True))
    expected = values + (i * 1000 + j) * 1000 + k
    assert_array_equal([x.to_numpy(), plain.to_numpy()], [expected, expected])


@pytest.mark.parametrize("layout", ["AOS", "SOA"])
def test_vec3_and_mat3_fields(backend, layout):
    options = {"shape": N, "offset": -5, "layout": getattr(lw.Layout, layout)}
    v, m = lw.Vector.field(3, lw.f32, **options), lw.Matrix.field(3, 3, lw.f32, **options)

    @lw.kernel
    def kernel(n: int):
        for i in range(-5, n - 5):
            v[i] = m[i] @ v[i]
            if v[i].x > 300:
                m[i] = m[i].transpose()
            else:
                m[i][1, 2] = v[i].z

    for n in (*TRIP_COUNTS[:-1], N):
        vs, ms = integers((N, 3), dtype="float32"), integers((N, 3, 3), dtype="float32", seed=n)
        v.from_numpy(vs)
        m.from_numpy(ms)
        kernel(n)
        for i in range(n):
            vs[i] = ms[i] @ vs[i]
            if vs[i, 0] > 300:
                ms[i] = ms[i].T.copy()
            else:
                ms[i, 1, 2] = vs[i, 2]
        assert_array_equal(v.to_numpy(), vs)
        assert_array_equal(m.to_numpy(), ms)


@pytest.mark.parametrize(
    ("size", "dtype"), [(1, "int32"), (2, "float64"), (3, "uint8"), (4, "float32"), (7, "int16")]
)
def test_vector_elements_of_each_size(backend, size, dtype):
    vectors = lw.types.ndarray(lw.types.vector(size, getattr(lw, dtype)), 1)

    @lw.kernel
    def kernel(order: Array, x: vectors, mirrored: vectors, picked: vectors):
        for i in x:
            mirrored[i] = x[x.shape[0] - 1 - i] + x[i]
            if i % 3 != 0:
                picked[order[i]] = x[order[order[i]]]

    for n in TRIP_COUNTS[1:]:
        order = np.random.default_rng(n).permutation(n).astype(np.int32)
        x = integers((n, size), 0, 99, dtype=dtype)
        mirrored, picked, expected = blank((3, n, size), dtype)
        kernel(order, x, mirrored, picked)
        targets = order[np.arange(n) % 3 != 0]
        expected[targets] = x[order[targets]]
        assert_array_equal([mirrored, picked], [x[::-1] + x, expected])


def test_vector_field_with_order_layout_and_offset(backend):
    options = {"shape": (18, 7), "order": "ji", "offset": (3, -2)}
    aos = lw.Vector.field(2, lw.i32, **options)
    soa = lw.Vector.field(2, lw.i32, layout=lw.Layout.SOA, **options)

    @lw.kernel
    def kernel():
        for index in lw.grouped(aos):
            aos[index] = index
        for index in lw.grouped(soa):
            soa[index] = aos[index].yx

    kernel()
    expected = np.moveaxis(np.indices((18, 7)), 0, -1) + (3, -2)
    assert_array_equal([aos.to_numpy(), soa.to_numpy()], [expected, expected[..., ::-1]])


def test_ndarrays_of_scalars_vectors_and_matrices(backend):
    @lw.kernel
    def kernel(s: Array, v: lw.types.NDArray[lw.math.vec3, 2], m: lw.types.ndarray) -> int:
        for i, j in s:
            s[i, j] += i * 100 + j
            v[i, j] = lw.Vector([i, j, s[i, j]])
            m[i, j] = v[i, j].xy.outer_product(v[i, j])
        return lw.static(len(m.shape)) * 10000 + v.shape[0] * 100 + m.shape[1]

    for shape in [(3, 21), (18, 2)]:
        s, v = lw.ndarray(lw.f32, shape), lw.Vector.ndarray(3, lw.f32, shape)
        m = lw.Matrix.ndarray(2, 3, lw.f32, shape)
        assert kernel(s, v, m) == 20000 + shape[0] * 100 + shape[1]
        i, j = np.indices(shape)
        vectors = np.stack([i, j, i * 100 + j], axis=-1)
        assert_array_equal(s.to_numpy(), vectors[..., 2])
        assert_array_equal(v.to_numpy(), vectors)
        assert_array_equal(m.to_numpy(), vectors[..., :2, None] * vectors[..., None, :])


def test_zero_dimensional_storage(backend):
    scalar, vector = lw.field(lw.i32, shape=()), lw.field(lw.math.ivec2, shape=())

    @lw.kernel
    def kernel(ours: Array, numpys: Array):
        scalar[None] = numpys[()] + 1
        vector[()] = [scalar[()], 2]
        ours[None] = vector[None].sum()
        numpys[None] = ours[()] * 10

    ours, numpys = lw.ndarray(lw.i32, ()), np.array(4, np.int32)
    kernel(ours, numpys)
    assert (scalar[None], vector[None].to_list(), ours[None], numpys) == (5, [5, 2], 7, 70)


def test_twelve_axes(backend):
    shape = (2, 1, 2, 1, 3, 1, 1, 2, 1, 2, 1, 5)
    x = field_of(integers(shape))

    @lw.kernel
    def kernel():
        for index in lw.grouped(x):
            x[index] += index.sum()

    kernel()
    assert_array_equal(x.to_numpy(), integers(shape) + np.indices(shape).sum(0))


def test_fill_and_static_attributes_in_kernels(backend):
    x, m = lw.field(lw.f32, shape=(3, 21), offset=(-1, 4)), lw.Matrix.field(2, 3, lw.i32, shape=9)

    @lw.kernel
    def kernel(n: int) -> int:
        x.fill(lw.cast(n, x.dtype) / 2)
        m.fill(n)
        return lw.Vector.one(int, x.shape[0]).sum() * 100 + m.n * 10 + m.m

    assert kernel(5) == 323
    assert_array_equal(x.to_numpy(), 2.5)
    assert_array_equal(m.to_numpy(), 5)


def test_boolean_field_keeps_its_neighbours(backend):
    flags = lw.field(lw.u1, shape=N)

    @lw.kernel
    def kernel(x: Array) -> int:
        for i in flags:
            if i % 2 == 0:
                flags[i] = x[i] > 9
        count = 0
        for i in flags:
            count += flags[i]
        return count

    x = integers(N)
    expected = (x > 9) & (np.arange(N) % 2 == 0)
    assert kernel(x) == expected.sum()
    assert_array_equal(flags.to_numpy(), expected)


def test_one_field_under_two_names(backend):
    x = field_of(integers(N))

    @lw.kernel
    def kernel(a: Template, b: Template):
        for i in x:
            a[i] = b[i] + 1
            b[i] = x[i] * 2
            x[i] = a[i] + b[i]

    kernel(x, x)
    assert_array_equal(x.to_numpy(), 4 * (integers(N) + 1))


def test_ndarrays_may_be_captured_templates_or_empty(backend):
    captured, passed, empty = (lw.ndarray(lw.i32, shape) for shape in (N, N, (3, 0)))

    @lw.kernel
    def kernel(template: Template, nothing: Array) -> int:
        visits = 0
        for i in captured:
            captured[i] += i
            template[i] = 2 * captured[i]
        for _ in lw.grouped(nothing):
            visits += 1
        return visits + template.shape[0]

    assert kernel(passed, empty) == kernel(passed, empty) == N
    assert_array_equal(passed.to_numpy(), 4 * np.arange(N))
