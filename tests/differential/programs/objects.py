"""data_oriented classes, and Python dataclasses as arguments."""

import dataclasses

import numpy as np
import quadrants as qd

from . import N, filled, reals

Floats = qd.types.NDArray[qd.f32, 1]


def _floats(seed=0):
    return filled(qd.ndarray(qd.f32, N), reals(N, seed=seed))


def methods_are_kernels_and_funcs():
    @qd.data_oriented
    class Spring:
        def __init__(self, n, stiffness):
            self.x = filled(qd.field(float, n), reals(n))
            self.stiffness = stiffness

        @qd.func
        def force(self, i):
            return -self.stiffness * self.x[i]

        @qd.kernel
        def relax(self, dt: float):
            for i in self.x:
                self.x[i] += dt * self.force(i)

    springs = Spring(N, 2.0), Spring(N, 3.0), Spring(4, 2.0)
    for spring in springs:
        spring.relax(0.1)
    return [spring.x for spring in springs]


def subclasses_override_funcs():
    @qd.data_oriented
    class Shape:
        @qd.func
        def area(self, size):
            return size * size

        @qd.kernel
        def prism(self, size: float, height: float) -> float:
            return self.area(size) * height

    class Triangle(Shape):
        @qd.func
        def area(self, size):
            return Shape.area(self, size) / 2

    return Shape().prism(3, 2), Triangle().prism(3, 2)


def properties_and_static_methods():
    @qd.data_oriented
    class Tally:
        UNIT = 10

        def __init__(self):
            self.counts = filled(qd.field(int, 4), np.arange(4, dtype=np.int32))

        @staticmethod
        @qd.func
        def square(x):
            return x * x

        @classmethod
        @qd.func
        def scaled(cls, x):
            return cls.UNIT * x

        @property
        @qd.kernel
        def total(self) -> int:
            result = 0
            for i in self.counts:
                result += self.scaled(self.square(self.counts[i]))
            return result

    return Tally().total


def objects_nest_and_pass_as_templates():
    @qd.data_oriented
    class Wall:
        def __init__(self, at):
            self.at = at

        @qd.func
        def limit(self, x):
            return qd.min(x, self.at)

    @qd.data_oriented
    class Room:
        def __init__(self):
            self.walls = [Wall(1.0), Wall(0.5)]
            self.x = filled(qd.field(float, N), reals(N))

    @qd.kernel
    def confine(room: qd.template()):
        for i in room.x:
            for wall in qd.static(room.walls):
                room.x[i] = -wall.limit(room.x[i])

    room = Room()
    confine(room)
    return room.x


def attributes_may_be_ndarrays():
    @qd.data_oriented
    class Holder:
        def __init__(self):
            self.values = _floats()

        @qd.kernel
        def total(self) -> float:
            result = 0.0
            for i in range(self.values.shape[0]):
                result += self.values[i]
            return result

    holder = Holder()
    first = holder.total()
    holder.values.from_numpy(reals(N, seed=1))
    return first, holder.total()


def fields_made_after_the_first_launch():
    @qd.data_oriented
    class Lazy:
        @qd.kernel
        def one(self) -> int:
            return 1

        @qd.kernel
        def fill(self):
            for i in self.x:
                self.x[i] = i * i

    lazy = Lazy()
    lazy.x = qd.field(int, 4 + lazy.one())
    lazy.fill()
    return lazy.x


def dataclass_members_are_arguments():
    @dataclasses.dataclass(frozen=True)
    class Problem:
        x: Floats
        y: Floats
        gain: qd.f32

    @qd.kernel
    def axpy(p: Problem):
        for i in range(p.x.shape[0]):
            p.y[i] += p.gain * p.x[i]

    problem = Problem(_floats(), _floats(1), 2.0)
    axpy(problem)
    axpy(dataclasses.replace(problem, x=_floats(2), gain=-1.0))
    return problem.y


def nested_dataclasses_go_to_funcs():
    @dataclasses.dataclass(frozen=True)
    class State:
        x: Floats
        v: Floats

    @dataclasses.dataclass(frozen=True)
    class World:
        state: State
        unused: State
        mass: Floats

    @qd.func
    def drift(i, state: State):
        state.x[i] += state.v[i]

    @qd.func
    def advance(i, world: World):
        world.state.v[i] *= world.mass[i]
        drift(i, state=world.state)

    @qd.kernel
    def step(world: World):
        for i in range(N):
            advance(i, world)

    world = World(State(_floats(), _floats(1)), State(_floats(), _floats()), _floats(2))
    step(world)
    return world.state.x, world.state.v


def dataclasses_hold_fields_and_tensors():
    @dataclasses.dataclass(frozen=True)
    class Mixed:
        source: qd.Template
        target: qd.Tensor

    @qd.kernel
    def square(mixed: Mixed):
        for i in range(N):
            mixed.target[i] = mixed.source[i] ** 2

    source = filled(qd.field(qd.f32, N), reals(N))
    targets = [qd.tensor(qd.f32, (N,), backend=b) for b in (qd.Backend.FIELD, qd.Backend.NDARRAY)]
    for target in targets:
        square(Mixed(source, target))
    return targets


def unused_members_depend_on_static_branches():
    @dataclasses.dataclass(frozen=True)
    class Pair:
        left: Floats
        right: Floats

    @qd.func
    def pick(pair: Pair, right: qd.template()):
        value = 0.0
        if qd.static(right):
            value = pair.right[1]
        else:
            value = pair.left[1]
        return value

    @qd.kernel
    def read(pair: Pair, right: qd.template()) -> float:
        return pick(pair, right)

    pair = Pair(_floats(), _floats(1))
    return read(pair, False), read(pair, True)
