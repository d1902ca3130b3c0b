"""Sharing with PyTorch."""

import numpy as np
import pytest
import torch

import lanewise as lw

from .support import CONTAINERS, DTYPES, add_one, assign, check_shared, each, load, pattern, total


def check_tensor(x, order, tensor):
    assert str(tensor.dtype) == f"torch.{x.dtype.numpy}"
    read = lambda: tensor.double().numpy()  # noqa: E731
    write = lambda values: tensor.copy_(torch.from_numpy(values))  # noqa: E731
    check_shared(x, order, tensor.data_ptr(), tensor.stride(), read, write)


@each(CONTAINERS)
def test_views_are_the_containers_memory(make, order):
    for dtype in DTYPES:
        x = make(dtype)
        views = [x.to_torch(copy=False), x.to_torch(copy=None), torch.from_dlpack(x)]
        for view in views:
            check_tensor(x, order, view)
        for capsule in (x.to_dlpack(), x.to_dlpack(versioned=True)):
            assert torch.from_dlpack(capsule).data_ptr() == views[0].data_ptr()


@each(CONTAINERS)
def test_copies_go_both_ways(make, order):
    for dtype in DTYPES:
        x = make(dtype)
        values = pattern(x)
        x.from_torch(torch.tensor(values, dtype=torch.float32, requires_grad=True))
        assert np.array_equal(load(x), values)
        copy = x.to_torch()
        x.fill(0)
        assert copy.is_contiguous()
        assert np.array_equal(copy.double().numpy(), values)


@pytest.mark.parametrize(
    "arrange, order",
    [
        (lambda t: t, "012"),
        (lambda t: t.permute(2, 0, 1), "120"),
        (lambda t: t[:, 1:, ::2], "012"),
        (lambda t: t[1, 1, 1], ""),
    ],
    ids=["contiguous", "permuted", "gaps", "0d"],
)
def test_imports_and_arguments_are_torchs_memory(arrange, order):
    for dtype in DTYPES:
        tensor = arrange(torch.zeros(2, 3, 4, dtype=getattr(torch, str(dtype.numpy))))
        check_tensor(lw.from_dlpack(tensor), order, tensor)
        check_tensor(lw.from_dlpack(torch.to_dlpack(tensor)), order, tensor)
    whole = torch.zeros(2, 3, 4)
    add_one(arrange(whole))
    assert (arrange(whole) == 1).all()
    assert whole.sum() == arrange(whole).numel()


def test_a_thousand_arrays_share_one_specialisation():
    makers = [
        lambda shape: np.zeros(shape, np.float32),
        torch.zeros,
        lambda shape: torch.nn.Parameter(torch.zeros(shape), requires_grad=False),
        lambda shape: torch.zeros(shape[0] * 2, shape[1] + 1)[::2, 1:],
        lambda shape: lw.ndarray(lw.f32, shape),
        lambda shape: lw.tensor(lw.f32, shape),
        lambda shape: lw.from_dlpack(torch.zeros(shape)),
    ]

    @lw.kernel
    def mark(x: lw.Tensor):
        for i, j in x:
            x[i, j] = 1

    arrays = [makers[k % len(makers)]((1 + k % 31, 1 + k // 31)) for k in range(1000)]
    for x in arrays:
        add_one(x)
        mark(x)
        assert lw.from_dlpack(x).to_numpy().all()
    assert add_one._specialization_count() == mark._specialization_count() == 1
    assert lw._core.compile_count() == 2


def test_each_view_is_a_fresh_alias():
    x = lw.Vector.field(3, lw.f32, (4, 5))
    for _ in range(2):
        first = x.to_torch(copy=False)
        assert (first.shape, first.requires_grad) == ((4, 5, 3), False)
        first.unsqueeze_(0).requires_grad_()
        assert x.to_torch(keep_dims=True, copy=False).shape == (4, 5, 3, 1)
        assert x.to_torch(copy=False, axes=[1, 0, 2]).stride() == (3, 15, 1)
    x.to_torch(copy=False).share_memory_()
    assert x.to_torch(copy=False).data_ptr() == x._address


def test_a_view_first_made_in_inference_mode_serves_outside_it():
    x = lw.ndarray(lw.f32, 2)
    with torch.inference_mode():
        x.to_torch(copy=False)
        made_here = torch.zeros(2)
        add_one(made_here)
    x.to_torch(copy=False).add_(made_here)
    assert x[1] == 1


def test_devices():
    x = lw.ndarray(lw.f32, 2)
    for device in ("cpu", "cpu:0", torch.device("cpu")):
        assert x.to_torch(device, copy=False).data_ptr() == x._address
    with pytest.raises(ValueError, match=r"copy=False.*transfer"):
        x.to_torch("meta", copy=False)
    assert x.to_torch("meta", copy=None).is_meta
    with torch.device("meta"):
        assert x.to_torch().is_meta
        assert x.to_torch(copy=None).is_cpu


def test_torch_gets_a_copy_of_negative_strides_and_read_only_data():
    backwards = lw.from_dlpack(np.arange(3.0)[::-1])  # Torch would abort on its strides.
    frozen = lw.from_dlpack(bytes([2, 1, 0]))  # Torch would ignore the flag.
    assert torch.from_dlpack(backwards).tolist() == [2, 1, 0]
    for x, cause in ((backwards, "negative strides"), (frozen, "read-only")):
        with pytest.raises(ValueError, match=f"copy=False.*{cause}"):
            x.to_torch(copy=False)
        for copy in (True, None):
            assert x.to_torch(copy=copy).add_(1).tolist() == [3, 2, 1]
        assert x[0] == 2


def test_empty_arrays_go_both_ways():
    assert lw.ndarray(lw.f32, (0, 3)).to_torch(copy=False).shape == (0, 3)
    assert lw.from_dlpack(torch.zeros(2, 0)).shape == (2, 0)
    assert total(torch.zeros(0)) == 0


def test_struct_fields_convert_to_dicts():
    s = lw.types.struct(id=lw.i16, at=lw.math.vec3).field(shape=2)
    s.from_torch({"id": torch.tensor([4, 5]), "at": torch.ones(2, 3)})
    s.to_torch(copy=False)["at"][1, 2] = 7
    assert (s[1].id, s[1].at.z, s.to_torch()["id"].tolist()) == (5, 7, [4, 5])


def test_from_torch_checks_its_source():
    x = lw.ndarray(lw.f32, 2)
    x.from_torch(torch.tensor([1 + 2j, 3j]).conj().imag)
    assert x.to_numpy().tolist() == [-2, -3]
    with pytest.raises(ValueError, match="takes shape"):
        x.from_torch(torch.zeros(1))
    for source in (np.zeros(2), torch.zeros(2, dtype=torch.complex64)):
        with pytest.raises(TypeError):
            x.from_torch(source)


class Fake(torch.Tensor):
    """A shape with no storage, as `FakeTensor` is, which takes many seconds to import."""

    @classmethod
    def __torch_dispatch__(cls, *args, **kwargs):
        raise NotImplementedError


REFUSED = {
    "negative-bit": (lambda: torch.tensor([1j, 2j]).conj().imag, BufferError, "negative bit"),
    "conjugate-bit": (lambda: torch.tensor([1j]).conj(), BufferError, "conjugate bit"),
    "complex": (lambda: torch.tensor([1j]), TypeError, "complex64"),
    "float8": (lambda: torch.zeros(2, dtype=torch.float8_e5m2), TypeError, "8 bits"),
    "fake": (lambda: torch.Tensor._make_wrapper_subclass(Fake, (3,)), BufferError, "memory"),
    "lazy-zeros": (lambda: torch._efficientzerotensor(3), BufferError, "memory"),
    "sparse": (lambda: torch.ones(3).to_sparse(), BufferError, "sparse"),
    "meta": (lambda: torch.zeros(3, device="meta"), BufferError, "meta"),
}


@pytest.mark.parametrize("make, error, cause", REFUSED.values(), ids=REFUSED)
def test_refusals(make, error, cause):
    with pytest.raises(error, match=cause):
        lw.from_dlpack(make())
    with pytest.raises(error, match=f"argument 'x'.*{cause}"):
        total(make())


def test_vmap_and_expanded_tensors_are_refused():
    with pytest.raises(BufferError, match="vmap"):
        torch.vmap(add_one)(torch.zeros(2, 3))
    assert total(torch.ones(1).expand(5)) == 5
    with pytest.raises(ValueError, match="broadcast"):
        add_one(torch.ones(1).expand(5))


def test_pointers_are_read_afresh_after_a_resize():
    t = torch.zeros(2)
    add_one(t)
    t.resize_(100_000).zero_()
    add_one(t)
    assert t.sum() == 100_000


def test_an_import_outlives_its_tensors_change_of_storage():
    t = torch.full((1000,), 3.0)
    x = lw.from_dlpack(t)
    del t
    churn = [torch.zeros(1000) for _ in range(8)]
    assert total(x) == 3000 + sum(map(torch.sum, churn))


def test_writes_raise_the_version_counter():
    weight, written, read = torch.ones(3, requires_grad=True), torch.ones(3), torch.ones(3)
    stale, sound = (weight * written).sum(), (weight * read).sum()
    assign(written[1:], read)
    sound.backward()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        stale.backward()
    version = written._version
    with pytest.raises(TypeError):
        assign(written, None)
    assert written._version == version


def test_leaves_get_a_zero_gradient_and_no_graph():
    leaf = torch.nn.Parameter(torch.ones(3))
    inner = leaf * 2
    assert lw.from_dlpack(leaf).grad is None
    assert leaf.grad is None
    assert total(inner) == 6
    add_one(leaf)
    assert (leaf.tolist(), leaf.grad.tolist(), leaf.grad_fn) == ([2, 2, 2], [0, 0, 0], None)
    with pytest.warns(UserWarning, match="not a leaf"):
        assert inner.grad is None
    add_one(torch.ones(3))
    assert add_one._specialization_count() == 2


def test_kernels_use_a_tensors_gradient():
    @lw.kernel
    def square_backward(x: lw.types.ndarray()):
        for i, j in x:
            x.grad[i, j] += 2 * x[i, j]

    leaf = torch.arange(6.0).reshape(2, 3).requires_grad_()
    square_backward(leaf)
    assert torch.equal(leaf.grad, 2 * leaf)
    leaf.grad = torch.ones(3, 2).T
    square_backward(leaf)
    assert torch.equal(leaf.grad, 2 * leaf + 1)
    assert (leaf._version, leaf.grad._version) == (0, 1)
    inner = leaf + 1
    square_backward(inner)
    assert torch.equal(inner.grad, 2 * inner)
    with pytest.raises(lw.LanewiseCompilationError, match="no gradient"):
        square_backward(torch.zeros(2, 3))


def test_a_tensor_class_with_no_exchange_api():
    class Older(torch.Tensor):
        __dlpack_c_exchange_api__ = None

    t = torch.zeros(3).as_subclass(Older).detach().requires_grad_()
    add_one(t)
    assert (lw.from_dlpack(t)[2], t._version) == (1, 1)
    with pytest.raises(BufferError, match="negative bit"):
        total(REFUSED["negative-bit"][0]().as_subclass(Older))


def test_the_policy_example_learns_to_balance(module):
    example = module("cartpole_policy")
    torch.manual_seed(0)
    first, *_, last = example.train(environments=256, generations=6, steps=150)
    assert first < 75
    assert last > 135
