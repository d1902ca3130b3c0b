"""`lw.Tensor`, as a container and as an annotation, and gradients as storage."""

import dataclasses

import numpy as np
import pytest

import lanewise as lw

each_backend = pytest.mark.parametrize("storage", lw.Backend, ids=lambda backend: backend.name)


@lw.kernel
def number(x: lw.Tensor):
    for i, j in x:
        x[i, j] = 10 * i + j


NUMBERED = [[0, 1, 2], [10, 11, 12]]


@each_backend
def test_layout_changes_only_the_memory(storage, backend):
    t = lw.tensor(lw.i32, (2, 3), backend=storage, layout=(1, 0))
    number(t)
    assert (t.shape, t.layout, t[1, 2], t.to_numpy().tolist()) == ((2, 3), (1, 0), 12, NUMBERED)
    if backend.is_gpu:
        assert t.__cuda_array_interface__["strides"] == (4, 8)
    else:
        assert t.to_numpy(copy=False).ravel("K").tolist() == [0, 10, 1, 11, 2, 12]
    assert lw.tensor(lw.i32, (2, 3), backend=storage, layout=(0, 1)).layout is None


@each_backend
def test_wrapping(storage):
    for t, kind, element in (
        (lw.tensor(float, 2, backend=storage), lw.Tensor, ()),
        (lw.Vector.tensor(3, float, 2, backend=storage), lw.VectorTensor, (3,)),
        (lw.Matrix.tensor(3, 2, float, 2, backend=storage), lw.MatrixTensor, (3, 2)),
    ):
        inner = t._unwrap()
        assert isinstance(inner, lw.Field if storage is lw.Backend.FIELD else lw.Ndarray)
        again = lw.wrap(inner)
        assert (type(t), type(again), t.element_shape) == (kind, kind, element)
        assert again._unwrap() is inner
        again.fill(4)
        assert (inner.to_numpy() == 4).all()


def test_bad_options():
    for options in ({"layout": (0, 0)}, {"layout": (0,)}, {"backend": "field"}):
        with pytest.raises(ValueError, match=r"permutation|Backend"):
            lw.tensor(lw.f32, (2, 3), **options)
    with pytest.raises(TypeError, match="order"):
        lw.tensor(lw.f32, (2, 3), order="ji")
    with pytest.raises(TypeError, match="from_dlpack"):
        lw.wrap(np.zeros(3))
    with pytest.raises(RuntimeError, match="floating-point"):
        lw.tensor(lw.i32, 3, needs_grad=True)


def test_a_tensor_parameter_takes_every_kind_of_array():
    arrays = [lw.field(int, (2, 3)), lw.ndarray(int, (2, 3)), np.zeros((2, 3), np.int32)]
    arrays += [lw.tensor(int, (2, 3), backend=storage) for storage in lw.Backend]
    for x in arrays * 2:
        number(x)
        assert np.asarray(x).tolist() == NUMBERED
    assert lw._core.compile_count() == 2
    with pytest.raises(TypeError, match=r"argument 'x'.*got int"):
        number(3)


def test_none_is_its_own_specialisation(backend):
    @lw.func
    def weight_of(weights: lw.Tensor, i):
        if lw.static(weights is not None):
            return weights[i]
        return 1

    @lw.kernel
    def weigh(weights: lw.Tensor, x: lw.Tensor) -> int:
        result = 0
        for i in x:
            result += x[i] * weight_of(weights, i)
        return result

    x = np.arange(4, dtype=np.int32)
    assert [weigh(weights, x) for weights in (None, x, None, x)] == [6, 14, 6, 14]
    assert weigh._specialization_count() == 2
    with pytest.raises(lw.LanewiseCompilationError, match="None"):
        weigh(x, None)


@each_backend
def test_tensors_are_members_templates_and_captures(storage):
    @dataclasses.dataclass
    class State:
        x: lw.Tensor
        unused: lw.Tensor

    @lw.data_oriented
    class Owner:
        def __init__(self):
            self.x = lw.tensor(int, 2, backend=storage)

        @lw.kernel
        def gather(self, state: State, template: lw.template()):
            for i in self.x:
                self.x[i] = state.x[i] + template[i] + captured[i]

    owner = Owner()
    member, template, captured = (lw.tensor(int, 2, backend=storage) for _ in range(3))
    member[1], template[1], captured[1] = 1, 20, 300
    owner.gather(State(member, None), template)
    assert owner.x.to_numpy().tolist() == [0, 321]


@each_backend
def test_a_struct_type_gives_a_tensor_for_each_member(storage):
    @lw.kernel
    def weigh(bodies: lw.Tensor):
        for i, j in bodies:
            bodies[i, j].mass = 10 * i + j

    body = lw.types.struct(mass=int, at=lw.math.vec2)
    bodies = lw.tensor(body, (2, 3), backend=storage, layout=(1, 0))
    weigh(bodies)
    assert (type(bodies.at), bodies.at.layout) == (lw.VectorTensor, (1, 0))
    assert bodies.to_numpy(copy=False)["mass"].tolist() == NUMBERED


@lw.func
def push_back(x: lw.template(), i):
    x.grad[i] += 2 * x[i]


@lw.kernel
def backward(x: lw.Tensor, y: lw.Tensor):
    for i in x:
        push_back(x, i)
        push_back(y, i)
        y.grad[i] += x.grad[i]


@pytest.mark.parametrize(
    "make",
    [
        lambda: lw.field(float, 5, needs_grad=True),
        lambda: lw.ndarray(float, 5, needs_grad=True),
        lambda: lw.Vector.ndarray(2, float, 5, needs_grad=True),
        lambda: lw.tensor(float, 5, needs_grad=True),
        lambda: lw.Vector.tensor(2, float, 5, backend=lw.Backend.FIELD, needs_grad=True),
    ],
)
def test_kernels_and_funcs_use_gradients(make, backend):
    for _ in range(2):
        x, y = make(), make()
        assert x.has_grad()
        assert type(x.grad) is type(x)
        x.fill(1)
        y.fill(10)
        backward(x, y)
        assert (x.grad.to_numpy() == 2).all()
        assert (y.grad.to_numpy() == 22).all()


def test_a_gradient_is_optional(frontend):
    @lw.kernel
    def has_one(x: lw.types.ndarray()) -> int:
        return lw.static(x.grad is not None)

    plain = lw.ndarray(float, 5)
    assert (plain.grad, plain.has_grad(), plain.has_dual()) == (None, False, False)
    assert (has_one(plain), has_one(lw.ndarray(float, 5, needs_grad=True))) == (0, 1)
    with pytest.raises(lw.LanewiseCompilationError, match="no gradient"):
        backward(plain, plain)


def test_a_real_func_takes_the_gradient_itself(frontend):
    @lw.real_func
    def first_gradient(x: lw.types.ndarray()) -> float:
        return x.grad[0]

    @lw.kernel
    def call(x: lw.types.ndarray()) -> float:
        return first_gradient(x)

    with pytest.raises(lw.LanewiseCompilationError, match="argument of its own"):
        call(lw.ndarray(float, 1, needs_grad=True))


def test_a_gradient_is_laid_out_like_its_field():
    x = lw.field(float, (2, 3), order="ji", offset=(-1, 4), needs_grad=True, needs_dual=True)
    for derivative in (x.grad, x.dual):
        derivative[-1, 6] = 1
        assert derivative.to_numpy(copy=False).ravel("K").tolist() == [0, 0, 0, 0, 1, 0]
