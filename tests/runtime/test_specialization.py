"""Which calls share compiled code."""

import collections
import enum
import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw
from lanewise import _core

Array = lw.types.ndarray()
SEEN = []


@lw.kernel
def add_one(source: Array, target: Array):
    """Add one to each element."""
    for I in lw.grouped(source):
        target[I] = source[I] + 1


@lw.kernel
def note(value: lw.template()):
    lw.static(SEEN.append(value))


def test_a_kernel_looks_like_its_function():
    assert (add_one.__name__, add_one.__doc__) == ("add_one", "Add one to each element.")
    assert list(inspect.signature(add_one).parameters) == ["source", "target"]
    assert repr(add_one) == "<kernel add_one>"
    assert pickle.loads(pickle.dumps(add_one)) is add_one
    assert lw.kernel(fastcache=True)(add_one.__wrapped__).__name__ == "add_one"


def test_extents_owners_and_writability_do_not_specialise():
    wide = np.arange(60, dtype=np.float32).reshape(6, 10)
    frozen = wide.copy()
    frozen.flags.writeable = False
    subclass = wide.view(type("Subclass", (np.ndarray,), {}))
    for source in (wide, wide[::2, 1:4], wide[::-1], wide[:1], wide[:, ::10], wide[:0], frozen):
        target = np.zeros(source.shape, np.float32)
        add_one(source, target)
        assert_array_equal(target, source + 1)
    own = lw.ndarray(lw.f32, (6, 10))
    add_one(subclass, own)
    assert_array_equal(own.to_numpy(), wide + 1)
    assert (add_one._specialization_count(), _core.compile_count()) == (1, 1)


def test_dtype_rank_and_packed_axis_do():
    base = np.arange(24, dtype=np.int32).reshape(4, 6)
    sources = [base, base.T, base[::2, ::2], base[0], base.astype(np.int16), base[0, 0, ...]]
    for source in sources * 2:
        target = np.zeros(source.shape, np.int32)
        add_one(source, target)
        assert_array_equal(target, source + 1)
    assert add_one._specialization_count() == len(sources)


def test_overlap_compiles_a_variant_when_it_first_occurs():
    x = np.zeros(100, np.float32)
    add_one(x[:50], x[50:])
    assert "overlapping" not in add_one.report()
    add_one(x, x)
    assert "overlapping" in add_one.report()
    assert add_one._specialization_count() == 1
    assert x.tolist() == [1] * 50 + [2] * 50


def test_an_argument_may_overlap_a_captured_array():
    captured = lw.ndarray(lw.i32, 4)

    @lw.kernel
    def kernel(x: Array) -> int:
        x[0] = 1
        captured[0] = 2
        return x[0]

    assert (kernel(lw.ndarray(lw.i32, 4)), kernel(captured)) == (1, 2)


def test_huge_strides_compile_a_variant():
    lw.init(default_ip=lw.i64)
    x = lw.ndarray(lw.u8, (3, 2**30 + 8))

    @lw.kernel
    def mark(x: Array):
        for i in range(x.shape[0]):
            x[i, x.shape[1] - 1] = lw.u8(i + 1)

    mark(lw.ndarray(lw.u8, (3, 8)))
    assert "huge" not in mark.report()
    mark(x)
    assert "huge" in mark.report()
    assert [x[i, 2**30 + 7] for i in range(3)] == [1, 2, 3]


def test_templates_go_by_value_only_where_a_kernel_cannot_tell():
    Pair = collections.namedtuple("Pair", "a b")
    Color = enum.IntEnum("Color", "red")

    def values():
        return [
            *(1, 1.0, True, Color.red, np.int32(1), np.float32(1), np.float64(1), 1 + 0j),
            *(0.0, -0.0, float("nan"), -1, 2**64 - 1, int("9" * 40), None, range(3), range(4)),
            *("".join("ab"), b"ab", "ab\0", "é", "€", ""),
            *((1, 2), (1.0, 2), ((1,), 2), ((1, 2),), Pair(1, 2), (), tuple(range(300))),
        ]

    SEEN.clear()
    first = values()
    for value in first + values():
        note(value)
    assert list(map(repr, SEEN)) == list(map(repr, first))


def test_mutable_templates_go_by_identity():
    class Thing:
        def method(self):
            pass

    a, b, things = [1], [1], [Thing(), Thing()]
    SEEN.clear()
    for value in (a, b, a, (a,), (a,), *things, things[0].method, things[0].method):
        note(value)
    assert len(SEEN) == 6


def test_a_dead_objects_address_means_nothing():
    class Holder:
        pass

    @lw.kernel
    def read(holder: lw.template(), items: lw.template()) -> int:
        return holder.value + items[0]

    keeper = Holder()
    keeper.value = 0
    for value in range(10):
        holder = Holder()
        holder.value = value
        assert (read(holder, (0,)), read(keeper, [value])) == (value, value)
        del holder
    assert read._specialization_count() == 1


def test_equal_fields_share_code():
    @lw.kernel
    def fill(x: lw.template()):
        for i in x:
            x[i] = i

    for _ in range(5):
        x = lw.field(lw.i32, 3)
        fill(x)
        assert x.to_numpy().tolist() == [0, 1, 2]
    assert _core.compile_count() == 1


def test_report_before_and_after_calls():
    assert "nothing is compiled" in add_one.report()
    add_one(np.zeros(3, np.float32), np.zeros(3, np.float32))
    assert add_one.report().startswith("add_one(source: f32[?:1], target: f32[?:1])\n")
    lw.reset()
    assert "nothing is compiled" in add_one.report()


def test_a_global_rebound_to_an_equal_value_is_no_change(monkeypatch):
    monkeypatch.setitem(globals(), "SIZES", (1000, 2.5))

    @lw.kernel
    def kernel(k: lw.template()) -> float:
        return SIZES[k]  # noqa: F821

    assert (kernel(0), kernel(1)) == (1000, 2.5)
    del globals()["SIZES"]
    assert kernel(0) == 1000
    globals()["SIZES"] = (int("1000"), float("2.5"))
    assert kernel(0) == 1000
    globals()["SIZES"] = (1, 2)
    with pytest.warns(lw.LanewiseWarning, match="SIZES") as caught:
        assert (kernel(0), kernel(0), kernel(1)) == (1000, 1000, 2.5)
    assert [warning.filename for warning in caught] == [__file__]
