"""Sharing with NumPy. `make test-numpy1` runs this under NumPy 1.26 too."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import CONTAINERS, DTYPES, add_one, assign, check_shared, each, load, pattern, total


@each(CONTAINERS)
def test_views_are_the_containers_memory(make, order):
    for dtype in DTYPES:
        x = make(dtype)
        views = [x.to_numpy(copy=False), x.to_numpy(copy=None), np.asarray(x)]
        for view in views:
            assert view.dtype == dtype.numpy
            write = lambda values: np.copyto(view, values, casting="unsafe")  # noqa: E731
            check_shared(x, order, view.ctypes.data, view.strides, view.copy, write)
        if dtype is not lw.bf16:
            # NumPy before 2.2 makes every DLPack import read-only.
            view = np.from_dlpack(x)
            check_shared(x, order, view.ctypes.data, view.strides, view.copy, None)


@each(CONTAINERS)
def test_copies_are_independent_and_in_c_order(make, order):
    for dtype in DTYPES:
        x = make(dtype)
        values = pattern(x)
        x.from_numpy(values)
        assert_array_equal(load(x), values)
        copies = [x.to_numpy(), np.array(x), x.to_numpy(dtype=np.complex64, copy=None)]
        x.fill(0)
        assert copies[0].flags.c_contiguous
        for copy in copies:
            assert_array_equal(copy.real.astype(int), values)


LAYOUTS = {
    "c": lambda a: a,
    "fortran": np.asfortranarray,
    "permuted": lambda a: a.transpose(1, 2, 0),
    "gaps": lambda a: a[:, ::2, 1:3],
    "reversed": lambda a: a[::-1, :, ::-2],
    "0d": lambda a: a[1, 1, 1, ...],
}


@pytest.mark.parametrize("arrange", LAYOUTS.values(), ids=LAYOUTS)
def test_imports_are_numpys_memory(arrange):
    for dtype in DTYPES:
        source = arrange(np.zeros((2, 3, 4), dtype.numpy))
        x = lw.from_dlpack(source)
        assert (x.dtype, x.shape) == (dtype, source.shape)
        order = "".join(map(str, np.argsort([-stride for stride in source.strides])))
        write = lambda values: np.copyto(source, values, casting="unsafe")  # noqa: E731
        check_shared(x, order, source.ctypes.data, source.strides, source.copy, write)


@pytest.mark.parametrize("arrange", LAYOUTS.values(), ids=LAYOUTS)
def test_kernels_write_only_the_elements_of_numpys_own_capsules(arrange):
    source = arrange(np.zeros((2, 3, 4), np.int32))
    add_one(lw.from_dlpack(source.__dlpack__()))  # NumPy before 2.2 gives C order null strides.
    assert (source == 1).all()
    assert (source if source.base is None else source.base).sum() == source.size


def test_copy_false_allows_no_conversion():
    x = lw.ndarray(lw.f32, 3)
    for same in (lw.f32, np.float32, "f4"):
        assert np.shares_memory(x.to_numpy(same, copy=False), x.to_numpy(copy=False))
    for convert in (x.to_numpy, x.__array__):
        with pytest.raises(ValueError, match=r"copy=False.*conversion to float64"):
            convert(np.float64, copy=False)
    assert not np.shares_memory(x.__array__(copy=True), x.__array__(copy=False))


def test_keep_dims_and_axes_shape_a_view():
    vectors, columns = lw.Vector.field(3, lw.i32, (4, 5)), lw.Matrix.field(3, 1, lw.i32, (4, 5))
    for x in (vectors, columns):
        assert x.to_numpy(copy=False).shape == (4, 5, 3)
        assert x.to_numpy(True, copy=False, axes=(1, 0, -1, 2)).shape == (5, 4, 1, 3)
        x.to_numpy(copy=False, axes=[1, 0, 2])[4, 3, 2] = 7
        assert x.to_numpy(keep_dims=True)[3, 4, 2, 0] == 7
        assert x.to_numpy(axes=(2, 1, 0)).flags.c_contiguous
        with pytest.raises(ValueError, match="each of the result's 3 axes once"):
            x.to_numpy(axes=(1, 0))


def test_reshaping_a_view_spoils_no_other():
    x = lw.ndarray(lw.f32, (2, 3))
    x.to_numpy(copy=False).flags.writeable = False
    assert x.to_numpy(copy=False).flags.writeable


def test_empty_arrays_go_both_ways():
    x = lw.Vector.ndarray(2, lw.f32, (3, 0))
    assert x.to_numpy(copy=False).shape == np.from_dlpack(x).shape == (3, 0, 2)
    assert lw.from_dlpack(x.to_dlpack()).to_numpy(copy=False).shape == (3, 0, 2)
    assert total(lw.from_dlpack(np.zeros((0, 4))[:, ::-1])) == 0


def test_struct_fields_convert_to_nested_dicts():
    inner = lw.types.struct(v=lw.math.vec2)
    s = lw.types.struct(mass=lw.f64, inner=inner).field(shape=3)
    s.from_numpy({"mass": np.arange(3), "inner": {"v": np.ones((3, 2))}})
    views, copies = s.to_numpy(copy=False), s.to_numpy()
    assert views["mass"].strides[0] == views["inner"]["v"].strides[0] == 16
    views["inner"]["v"][2, 1] = 5
    s[1].mass = 9
    assert (s[2].inner.v.y, views["mass"][1], copies["mass"][1]) == (5, 9, 1)
    for export in (s.to_dlpack, s.__dlpack__):
        with pytest.raises(BufferError, match="whole"):
            export()


def test_read_only_and_broadcast_sources_stay_unwritten():
    frozen = np.arange(3, dtype=np.float32)
    frozen.flags.writeable = False  # NumPy 1.26 cannot export this through DLPack.
    repeated = np.lib.stride_tricks.as_strided(np.ones(1, np.float32), (3,), (0,))
    for source in (frozen, repeated):
        x = lw.from_dlpack(source)
        assert total(x) == total(source) == 3
        assert not x.to_numpy(copy=False).flags.writeable
        writes = [lambda: add_one(x), lambda: add_one(source), lambda: x.fill(1)]
        writes += [lambda: x.__setitem__(0, 1), lambda: x.from_numpy(np.ones(3))]
        for write in writes:
            with pytest.raises(ValueError, match="read-only"):
                write()


def test_bfloat16_needs_no_dlpack():
    source = np.array([1.5, -2], ml_dtypes.bfloat16)
    add_one(source)
    assert lw.from_dlpack(source)[0] == 2.5
    with pytest.raises(TypeError, match="V2"):
        lw.from_dlpack(source.view("V2"))


def test_long_and_long_long_are_one_type():
    for name in ("l", "q"):
        add_one(np.zeros(3, name))
        assert lw.from_dlpack(np.zeros(3, name.upper())).dtype == lw.u64
    assert add_one._specialization_count() == 1


def test_any_nonzero_byte_is_true():
    flags = np.array([0, 1, 2, 255], np.uint8).view(bool)
    x = lw.from_dlpack(flags)
    assert (total(x), x[2], x[3]) == (3, 1, 1)


def test_subclasses_count_as_arrays(tmp_path):
    mapped = np.memmap(tmp_path / "data", np.float32, "w+", shape=3)
    add_one(mapped)
    lw.from_dlpack(mapped)[0] = 5
    assert mapped.tolist() == [5, 1, 1]


def test_overlap_behaves_as_shared_memory():
    a = np.arange(40, dtype=np.float32)
    assign(lw.from_dlpack(a[1:]), memoryview(a[:-1]))
    assert not a.any()


MISALIGNED = np.zeros(17, np.uint8)[1:].view(np.float32)
REFUSED = {
    "misaligned": (MISALIGNED, BufferError, "misaligned"),
    "packed-member": (np.zeros(3, "f4,u1")["f0"], BufferError, "misaligned"),
    "swapped": (np.zeros(3, ">f4"), BufferError, "swapped"),
    "masked": (np.ma.array([1.0, 2.0], mask=[0, 1]), TypeError, "mask"),
    "object": (np.zeros(3, object), TypeError, "object"),
    "complex": (np.zeros(3, np.complex64), TypeError, "complex64"),
    "scalar": (np.float32(1), TypeError, "NumPy scalar"),
    "list": ([1.0], TypeError, "list"),
    "none": (None, TypeError, "None"),
    "lookalike": (type("Fake", (), {"shape": (3,), "dtype": np.float32})(), TypeError, "Fake"),
}


@pytest.mark.parametrize("source, error, cause", REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_cause_and_precede_any_write(source, error, cause):
    with pytest.raises(error, match=cause):
        lw.from_dlpack(source)
    target = np.ones(3, np.float32)
    with pytest.raises(error, match=f"argument 'source' of assign.*{cause}") as caught:
        assign(target, source)
    assert isinstance(caught.value, RuntimeError) == (error is TypeError)
    assert target.all()


def test_numpys_capsule_of_misaligned_data_is_refused():
    with pytest.raises(BufferError, match="misaligned"):
        lw.from_dlpack(MISALIGNED.__dlpack__())


def test_from_numpy_refuses_a_wrong_shape_and_a_mask():
    x = lw.ndarray(lw.f32, 2)
    with pytest.raises(ValueError, match=r"takes shape \(2,\), not \(3,\)"):
        x.from_numpy(np.zeros(3))
    with pytest.raises(TypeError, match="mask"):
        x.from_numpy(REFUSED["masked"][0])


def test_numpy_users_need_neither_torch_nor_ml_dtypes(run_script):
    output = run_script("""
        import pickle, sys

        x = lw.tensor(lw.f32, 3)
        lw.from_dlpack(np.from_dlpack(x)).to_numpy(copy=False)
        half = pickle.loads(pickle.dumps(lw.tensor(lw.bf16, 3)))
        half.__dlpack__(copy=True)
        assert not {"torch", "ml_dtypes"} & set(sys.modules)

        sys.modules.update(torch=None, ml_dtypes=None)
        for convert in (x.to_torch, half.to_numpy):
            try:
                convert()
            except ImportError as error:
                print(str(error).split(": ")[-1])
    """)
    assert output == "pip install torch\npip install ml_dtypes\n"
