"""Structs as values, and fields and ndarrays of them."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import Array, N, Template, integers

vec3 = lw.math.vec3
Tag = lw.types.struct(kind=lw.u8, serial=lw.i64)


@lw.dataclass
class Particle:
    mass: float
    velocity: vec3
    tag: Tag

    @lw.func
    def push(self, impulse):
        self.velocity += impulse / self.mass

    @lw.func
    def momentum(self):
        return self.mass * self.velocity

    @lw.pyfunc
    def is_heavy(self):
        return self.mass > 2

    @staticmethod
    @lw.func
    def at_rest(mass):
        return Particle(mass)


def particles(n):
    return {
        "mass": 2.0 ** integers(n, 0, 4, dtype="float32"),
        "velocity": integers((n, 3), dtype="float32", seed=1),
        "tag": {"kind": integers(n, dtype="uint8"), "serial": np.arange(n) << 33},
    }


STORAGE = {
    "aos": lambda n: Particle.field(shape=n),
    "soa": lambda n: Particle.field(shape=n, layout=lw.Layout.SOA),
    "ndarray": lambda n: Particle.ndarray(n),
}


@pytest.mark.parametrize("storage", STORAGE)
def test_kernel_updates_members_and_whole_elements(backend, storage):
    annotation = Array if storage == "ndarray" else Template

    @lw.kernel
    def step(p: annotation):
        for i in p:
            before = p[i]
            p[i].push(vec3(8, 0, i))
            p.mass[i] += 1
            p[i].tag = Tag(before.tag.kind + 1, before.tag.serial + p.shape[0])

    array, data = STORAGE[storage](N), particles(N)
    array.from_numpy(data)
    step(array)
    after = array.to_numpy()
    impulse = np.stack([np.full(N, 8), np.zeros(N), np.arange(N)], 1)
    assert_array_equal(after["velocity"], data["velocity"] + impulse / data["mass"][:, None])
    assert_array_equal(after["mass"], data["mass"] + 1)
    assert_array_equal(after["tag"]["kind"], data["tag"]["kind"] + 1)
    assert_array_equal(after["tag"]["serial"], data["tag"]["serial"] + N)
    assert "overlapping" not in step.report()


def test_layouts_place_members_as_they_say(frontend):
    aos, soa = STORAGE["aos"](4), STORAGE["soa"](4)
    assert aos.velocity._view().strides == (32, 4)
    assert aos.tag.serial._view().ctypes.data - aos.mass._view().ctypes.data == 24
    assert soa.velocity._view().strides == (4, 16)


def test_many_members_are_distinct_but_a_view_of_one_is_not(frontend):
    names = [f"m{k}" for k in range(20)]
    cells = lw.Struct.field(dict.fromkeys(names, lw.i32), shape=3)

    @lw.kernel
    def bump(other: Array):
        for i in cells:
            for name in lw.static(names):
                cells[i][name] += other[i]

    bump(np.ones(3, np.int32))
    assert "overlapping" not in bump.report()
    bump(cells.m0._view())
    assert "overlapping" in bump.report()
    assert cells[1].m19 == 3


def test_assignment_copies_and_methods_share(backend):
    @lw.func
    def doubled(p: Particle):
        p.mass *= 2
        return p

    @lw.kernel
    def run(m: float) -> tuple[float, float, float, vec3]:
        a = Particle.at_rest(m)
        b = a
        b.mass = 1
        c = doubled(a)
        a.push(vec3(6))
        mass, _velocity, _tag = a
        return mass, b.mass, c.mass, a.momentum()

    *masses, momentum = run(2)
    assert masses == [2, 1, 4]
    assert momentum.to_list() == [6, 6, 6]


def test_structs_meet_in_branches_and_swaps(backend):
    @lw.func
    def heavier(a, b):
        if a.mass > b.mass:
            return a
        return b

    @lw.kernel
    def run(x: Array, out: Array):
        for i in x:
            a, b = Particle(x[i], tag=Tag(1)), Particle(10, tag={"kind": 2, "serial": 0})
            a, b = b, a
            lighter = a if a.mass < b.mass else b
            out[i] = 10 * heavier(a, b).tag.kind + lighter.tag.kind

    x, out = integers(N), np.zeros(N, np.int32)
    run(x, out)
    assert_array_equal(out, np.select([x < 10, x > 10], [21, 12], 11))


def test_structs_are_arguments_and_results(backend):
    @lw.kernel
    def run(p: Particle, extra: float) -> tuple[Particle, int]:
        q: Particle = p
        q.mass += extra
        return q, p.tag.kind

    result, kind = run(Particle(1, [1, 2, 3], Tag(7, 2**40)), 0.5)
    assert isinstance(result, Particle)
    tag = {"kind": 7, "serial": 2**40}
    assert (result.to_dict(), kind) == ({"mass": 1.5, "velocity": [1, 2, 3], "tag": tag}, 7)
    assert run(lw.Struct(mass=3, velocity=[0, 0, 0], tag=tag), 1)[0].mass == 4
    assert run._specialization_count() == 1


def test_untyped_and_captured_structs(frontend, capsys):
    origin = Particle(2, tag=Tag(3))

    @lw.kernel
    def run(n: int):
        s = lw.Struct(a=n, v=[1.0, 2.0], inner={"k": 4})
        s.inner.k += origin.tag.kind
        p = origin
        p.mass += 0.5
        print(s, f"{p.mass:.1f}")

    run(1)
    assert capsys.readouterr().out == "{'a': 1, 'v': [1.000000, 2.000000], 'inner': {'k': 7}} 2.5\n"


@pytest.mark.parametrize("storage", STORAGE)
def test_host_access_writes_through(frontend, storage):
    p = STORAGE[storage](4)
    p[1].mass = 3
    p[1].velocity.y = 2
    p[1].tag.kind = 5
    p[2] = p[1]
    p[3] = {"mass": 1, "velocity": [1, 1, 1], "tag": Tag(9)}
    assert p.mass.to_numpy().tolist() == [0, 3, 3, 1]
    assert p.tag.kind.to_numpy().tolist() == [0, 5, 5, 9]
    assert p.velocity[2].to_list() == [0, 2, 0]
    assert p[1].is_heavy()
    detached = copy.copy(p[1])
    p.fill(0)
    assert (detached.velocity.y, p[1].mass) == (2, 0)
    with pytest.raises(IndexError):
        p[4]
    with pytest.raises(AttributeError, match="no member 'weight'"):
        p[0].weight = 1


def test_fill_grouped_offset_and_copy(frontend):
    a, b = (Tag.field(shape=(2, 3), offset=(-1, 0)) for _ in range(2))

    @lw.kernel
    def run():
        a.fill(Tag(1, 2))
        for index in lw.grouped(a):
            a[index].serial += index[0]

    run()
    b.copy_from(a)
    assert b.to_numpy()["serial"].tolist() == [[1] * 3, [2] * 3]
    assert b[-1, 2].kind == 1


def test_views_and_gradients_are_per_member(frontend):
    p = Particle.field(shape=3, needs_grad=True)
    p.to_numpy(copy=False)["tag"]["kind"][1] = 5
    p.grad[1].mass = 2
    assert (p[1].tag.kind, p.mass.grad[1], p.grad.keys) == (5, 2, ["mass", "velocity"])
    with pytest.raises(BufferError, match="export each member"):
        np.from_dlpack(p)


def test_any_name_may_be_a_member(frontend):
    Odd = lw.types.struct(keys=int, items=int, to_dict=int)

    @lw.kernel
    def total(s: Odd) -> int:
        return s.keys + s.items + s.to_dict

    assert total(Odd(1, 2, 3)) == 6
    assert Odd(items=4).items == 4


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("s = S(1, 2, 3)", "has 2 members, not 3"),
        ("s = S(c=1)", "no member 'c'"),
        ("s = S(v=[1, 2, 3])", r"the member 'v' is vector\(2, f32\)"),
        ("s = S(); s = 1", "expected a struct with the members a, v"),
        ("s = S(); s = lw.Struct(a=1)", "not a struct of a"),
        ("s = S(); t = s.c", "no member 'c'"),
        ("s = S(); t = s + 1", "use one of its members"),
        ("t = 1 if S() else 2", "use one of its members"),
    ],
)
def test_mistakes_name_their_line(frontend, load, statement, message):
    source = f"S = lw.types.struct(a=int, v=lw.math.vec2)\n@lw.kernel\ndef k():\n    {statement}"
    with pytest.raises(lw.LanewiseCompilationError, match=f"(?s)program.py:5.*{message}"):
        load(source).k()


def test_bad_types_and_arguments_are_refused(frontend):
    @lw.kernel
    def by_value(tag: Tag):
        pass

    @lw.kernel
    def by_array(tags: lw.types.ndarray(Tag, ndim=1)):
        pass

    by_array(Tag.ndarray(2))
    for mistake, message in (
        (lambda: lw.types.struct(a=str), "the member 'a' must be"),
        (lambda: by_value(3), "argument 'tag'.*expected a struct"),
        (lambda: by_value(lw.Struct(kind=1)), "lacks the member 'serial'"),
        (lambda: by_array(Particle.ndarray(2)), "got an array of Particle"),
        (lambda: by_array(np.zeros(2)), "must be an ndarray"),
    ):
        with pytest.raises(TypeError, match=message):
            mistake()
    with pytest.raises(lw.LanewiseSyntaxError, match="cannot have a default"):
        lw.dataclass(type("Bad", (), {"__annotations__": {"a": int}, "a": 1}))
