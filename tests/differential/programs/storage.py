"""Fields, ndarrays, tensors and placement."""

import copy
import pickle

import numpy as np
import quadrants as qd

from . import N, filled, integers, raises, reals


def _numbered(x):
    @qd.kernel
    def number():
        for I in qd.grouped(x):
            code = 0
            for axis in qd.static(range(len(x.shape))):
                code = code * 10 + I[axis]
            x[I] = code

    number()
    return x


def storage_starts_zeroed():
    return qd.field(qd.i16, [2, 2]), qd.ndarray(qd.f64, 2), qd.Matrix.ndarray(2, 3, qd.u8, (1,))


def attributes():
    v, m = qd.Vector.field(3, qd.f32, (4, 5)), qd.Matrix.ndarray(2, 3, qd.i32, 7)
    return v.shape, v.n, v.m, v.dtype == qd.f32, m.shape, m.element_shape, m.dtype == qd.i32


def classes():
    arrays = [qd.field(int, 1), qd.Vector.field(2, int, 1)]
    arrays += [qd.ndarray(kind, 1) for kind in (qd.f32, qd.math.vec2, qd.math.mat2)]
    kinds = [(type(a).__name__, isinstance(a, qd.Field), isinstance(a, qd.Ndarray)) for a in arrays]
    return kinds, type(qd.Struct.field({"a": int}, shape=1)) is qd.StructField


def zero_dimensions():
    x, a = qd.field(float, ()), qd.ndarray(qd.i32, ())
    x[None], a[()] = 1.5, 4

    @qd.kernel
    def run(a: qd.types.ndarray()):
        x[()] *= a[None]

    run(a)
    return x[None], x, a


def order_does_not_show():
    return _numbered(qd.field(int, (2, 3, 2), order="kij"))


def struct_of_arrays_does_not_show():
    x = filled(qd.Vector.field(3, float, N, layout=qd.Layout.SOA), reals(N, 3))

    @qd.kernel
    def run():
        for i in x:
            x[i] = x[i].zxy * i

    run()
    return x


def offsets_shift_the_indices():
    x = _numbered(qd.field(int, (3, 4), offset=(-2, 5)))
    return x, x[-1, 6]


def host_access_writes_through():
    v, m = qd.Vector.field(3, float, 2), qd.Matrix.ndarray(2, 2, qd.i32, 2)
    v[0] = [1, 2, 3]
    v[1][0] = 4
    v[1].z += 5
    m[1][0, 1] = 6
    return v, m, v[0].y


def fill_from_both_sides():
    x, v, a = qd.field(int, 3), qd.Vector.field(2, float, 3), qd.Vector.ndarray(2, qd.f32, 2)
    v.fill(qd.Vector([1, 2]))
    a.fill(0.5)

    @qd.kernel
    def run(k: int):
        x.fill(k)

    run(4)
    return x, v, a


def copies_are_independent():
    x, y = filled(qd.field(float, 4), reals(4)), qd.field(float, 4)
    a = filled(qd.ndarray(qd.f32, 4), reals(4))
    y.copy_from(x)
    twin, thawed = copy.deepcopy(a), pickle.loads(pickle.dumps(a))
    x[0] = a[0] = 9
    return y, twin, thawed


def conversions_change_the_dtype():
    x = filled(qd.field(qd.f32, 4), np.arange(4) * 1.5)
    return x, x.to_numpy(dtype=np.int32)


def single_columns_drop_an_axis():
    x = qd.Matrix.field(3, 1, float, 2)
    return x.to_numpy().shape, x.to_numpy(keep_dims=True).shape


def struct_fields_convert_to_dicts():
    s = qd.Struct.field({"mass": qd.f32, "cell": qd.math.ivec2}, shape=3, layout=qd.Layout.SOA)
    s.from_numpy({"mass": reals(3), "cell": integers(3, 2)})
    s[1].mass = 8
    s.cell[2] = [5, 6]

    @qd.kernel
    def run():
        for i in s:
            s[i].cell.x += int(s.mass[i])

    run()
    return s


def tensor_layout_does_not_show():
    @qd.kernel
    def number(t: qd.Tensor):
        for i, j in qd.ndrange(t.shape[0], t.shape[1]):
            t[i, j] += 10 * i + j

    backends = qd.Backend.FIELD, qd.Backend.NDARRAY
    tensors = [qd.tensor(qd.i32, (2, 3), backend=b, layout=(1, 0)) for b in backends]
    for t in tensors:
        number(filled(t, integers(2, 3)))
    return tensors, [t.shape for t in tensors], [t.layout for t in tensors]


def vector_tensors_wrap_and_unwrap():
    t = qd.Vector.tensor(2, qd.f32, (3,))
    t.fill(2)
    x = qd.field(int, 2)
    return t, type(t).__name__, type(t._unwrap()).__name__, qd.wrap(x)._unwrap() is x


def bad_tensor_layouts_are_refused():
    return raises(ValueError, qd.tensor, qd.f32, (2, 2), layout=(0, 0))


def dense_placement():
    x, scalar = qd.field(int), qd.field(int)
    qd.root.dense(qd.ij, (2, 3)).place(x)
    qd.root.place(scalar)
    scalar[None] = 4
    return _numbered(x), x.shape, scalar, scalar.shape


def blocked_placement():
    x = qd.field(int)
    blocks = qd.root.dense(qd.ij, 2)
    blocks.dense(qd.j, 3).dense(qd.i, 2).place(x)
    return _numbered(x), x.shape, blocks.shape, x.parent(3).shape, x[3, 4]


def column_major_placement():
    x = qd.field(int)
    qd.root.dense(qd.axes(1), 3).dense(qd.axes(0), 2).place(x)
    return _numbered(x)


def interleaved_placement():
    mass, flag, speed = qd.field(qd.f64), qd.field(qd.u8), qd.Vector.field(2, float)
    cells = qd.root.dense(qd.i, N)
    cells.place(mass, flag, speed)
    speed.from_numpy(reals(N, 2))

    @qd.kernel
    def run():
        for i in cells:
            flag[i] = qd.cast(speed[i].x > 0, qd.u8)
            mass[i] = i

    run()
    return mass, flag, speed


def placement_with_an_offset():
    x = qd.field(int)
    qd.root.dense(qd.i, 2).dense(qd.i, 3).place(x, offset=(-4,))
    return _numbered(x), x[-4]


def cells_hold_nodes_of_their_own():
    count, items = qd.field(int), qd.field(int)
    cells = qd.root.dense(qd.i, 3)
    cells.place(count)
    cells.dense(qd.j, 4).place(items)
    return _numbered(items), _numbered(count)


def struct_fields_are_placed():
    s = qd.types.struct(a=qd.i32, b=qd.f32).field()
    qd.root.dense(qd.i, 2).dense(qd.i, 2).place(s)
    _numbered(s.a)
    s[3].b = 0.5
    return s


def fields_builders_come_and_go():
    results = []
    for n in (3, 5):
        builder, x = qd.FieldsBuilder(), qd.field(int)
        builder.dense(qd.i, n).place(x)
        tree = builder.finalize()
        results.append(_numbered(x).to_numpy())
        tree.destroy()
    return results


def unplaced_fields_are_refused():
    x = qd.field(int)

    @qd.kernel
    def run():
        x[0] = 1

    return raises((RuntimeError, qd.QuadrantsCompilationError), run)
