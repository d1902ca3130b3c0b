import numpy as np
import pytest

import lanewise as lw


@pytest.fixture
def pairs():
    lw.init(arch=lw.cpu)
    pairs = lw.types.struct(a=lw.f32, b=lw.f32).field(shape=2, offset=-1)
    pairs.fill({"a": 1, "b": 2})
    return pairs


def contents(pairs):
    return {name: member.tolist() for name, member in pairs.to_numpy().items()}


def test_sources_may_be_views_of_other_members(pairs):
    views = pairs.to_numpy(copy=False)
    pairs.from_numpy({"a": views["b"], "b": views["a"]})
    assert contents(pairs) == {"a": [2, 2], "b": [1, 1]}


def test_a_refused_member_leaves_the_others_alone(pairs):
    with pytest.raises(ValueError, match="shape"):
        pairs.from_numpy({"a": np.full(2, 9.0), "b": np.zeros(3)})
    assert contents(pairs) == {"a": [1, 1], "b": [2, 2]}


@pytest.mark.parametrize("shape", [(70_001,), (3, 211, 100)])
def test_large_members_come_out_whole(frontend, shape):
    members = {"a": lw.types.vector(2, lw.f32), "b": lw.u8, "c": lw.types.matrix(3, 3, lw.i16)}
    members |= {"d": lw.types.vector(3, lw.i32), "e": lw.types.vector(2, lw.f64)}
    field = lw.Struct.field(members, shape=shape)
    views = field.to_numpy(copy=False)
    for view in views.values():
        view[...] = np.random.default_rng(0).integers(0, 200, view.shape)
    for name, copy in field.to_numpy().items():
        assert copy.flags.c_contiguous and not np.shares_memory(copy, views[name])
        np.testing.assert_array_equal(copy, views[name], strict=True)
