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
