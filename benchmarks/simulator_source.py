"""Writes a program of the size and shape of a robotics simulator, to measure compile time with.

At full size it has one kernel, 200 funcs in 5,000 lines, and 100 arrays in nested dataclasses.
The funcs are in four layers, and most are called from several places:

- formulas: arithmetic on vectors and scalars;
- laws: the same, calling formulas;
- updates: read one link's arrays, apply laws and formulas, and write arrays;
- stages: parallel loops over links and environments, or over environments with the links in order.

No two funcs are alike. Every branch is continuous and every step contracts, so rounding errors
stay small and the result can be checked. No two iterations write the same element.
"""

import random
from typing import NamedTuple

# The element types of a group's ten arrays, of which the first six change.
STATE = {"pos": "vec3", "vel": "vec3", "force": "vec3", "mass": "f32", "q": "f32", "qd": "f32"}
INFO = {"inertia": "mat3", "limit": "f32", "axis": "vec3", "parent": "i32"}

HEADER = """\
import dataclasses

import {package} as lw

f32, i32 = lw.f32, lw.i32
vec3 = lw.types.vector(3, f32)
mat3 = lw.types.matrix(3, 3, f32)
"""

# In these, {v} and {s} are new variables, {a} and {b} older vectors, {x} and {y} older scalars, and
# {c} and {d} constants.
STEPS = [
    "{v} = {c} * {a} + {d} * {b}",
    "{v} = {c} * lw.math.cross({a}, {b}) + {d} * {a}",
    "{v} = {a} * ({c} * lw.cos({x})) + {b} * ({d} * lw.sin({y}))",
    "{v} = {a} / lw.sqrt(lw.math.dot({a}, {a}) + 1.0 + {c})",
    "{v} = {c} * vec3({a}[1] * {x}, {b}[2] - {y}, {a}[0] + {d})",
    "{v} = {a} - {b} * ({c} * lw.math.dot({a}, {b}) / (1.0 + lw.math.dot({b}, {b})))",
    "{s} = {c} * lw.math.dot({a}, {b}) + {d} * {x}",
    "{s} = {c} * {x} * {y} + {d}",
    "{s} = lw.min(lw.max({x} - {y}, -{c}), {d})",
    "{s} = {x} / (1.0 + {c} + {y} * {y})",
    "{s} = {x} + {c} * {y}\nif {s} > {d}:\n    {s} = {d} + {c} * ({s} - {d})",
    "{v} = {a} * {c}\nif {x} > {y}:\n    {v} += {b} * ({d} * ({x} - {y}))\n"
    "else:\n    {v} -= {a} * ({d} * ({y} - {x}))",
]
LOOPS = [
    "{v} = {a} * {c}\nfor k in range({info}.parent[link] + 1):\n"
    "    {v} += {info}.axis[k] * ({d} * {x} / (2 + k))",
    "{s} = {c} * {x}\nfor k in lw.static(range(3)):\n"
    "    {s} += {d} * {info}.inertia[link][k, k] * {a}[k]",
    "{v} = {c} * ({info}.inertia[link] @ {a}) + {d} * {b}",
]


class Body:
    """A func's statements, in which every value is used."""

    def __init__(self, rng, vectors=(), scalars=()):
        self.rng = rng
        self.lines = []
        self.names = {"v": list(vectors), "s": list(scalars)}
        self.unused = {"v": list(vectors), "s": list(scalars)}

    def _read(self, kind):
        unused = self.unused[kind]
        return unused.pop(0) if unused else self.rng.choice(self.names[kind][-4:])

    def add(self, template, **given):
        for key, kind in zip("abxy", "vvss", strict=True):
            if f"{{{key}}}" in template:
                given[key] = self._read(kind)
        for kind in "vs":
            if f"{{{kind}}}" in template:
                given[kind] = f"{kind}{len(self.names[kind])}"
                self.names[kind].append(given[kind])
                self.unused[kind].append(given[kind])
        c, d = (round(self.rng.uniform(0.2, 0.6), 3) for _ in range(2))
        self.lines += template.format(c=c, d=d, **given).splitlines()

    def fill(self, length):
        while len(self.lines) < length:
            self.add(self.rng.choice(STEPS))

    def call(self, name):
        self.add(f"{{v}}, {{s}} = {name}({{a}}, {{b}}, {{x}})")

    def mean(self, kind):
        names = self.unused[kind] or self.names[kind][-1:]
        return names[0] if len(names) == 1 else f"({' + '.join(names)}) / {len(names)}"


class Update(NamedTuple):
    name: str
    groups: tuple[int, int]
    reads_parent: bool


def func(signature, lines):
    return "\n".join(["@lw.func", f"def {signature}:", *(f"    {line}" for line in lines)])


def dataclass(name, members):
    lines = [f"    {member}: {annotation}" for member, annotation in members.items()]
    return "\n".join(["@dataclasses.dataclass(frozen=True)", f"class {name}:", *lines])


def dataclasses_of(groups):
    """Return the source of `World`, which has `groups` members of ten arrays each."""

    def arrays(members, ndim):
        return {name: f"lw.types.ndarray({kind}, {ndim})" for name, kind in members.items()}

    return [
        dataclass("State", arrays(STATE, 2)),
        dataclass("Info", arrays(INFO, 1)),
        dataclass("Group", {"state": "State", "info": "Info"}),
        dataclass("World", {f"group{g}": "Group" for g in range(groups)}),
    ]


def formula(rng, name, callees, length):
    body = Body(rng, ["a", "b"], ["x"])
    for callee in callees:
        body.fill(len(body.lines) + 3)
        body.call(callee)
    body.fill(length)
    return func(f"{name}(a, b, x)", [*body.lines, f"return {body.mean('v')}, {body.mean('s')}"])


def update(rng, which, callees):
    body = Body(rng)
    for name, kind in STATE.items():
        owner = rng.choice(["own", "other.state"])
        body.add(f"{{{'v' if kind == 'vec3' else 's'}}} = {owner}.{name}[link, env]")
    body.add("{s} = other.info.limit[link]")
    if which.reads_parent:
        body.add(
            "{v} = {a} * {c}\nparent = other.info.parent[link]\n"
            "if parent >= 0:\n    {v} += {d} * own.pos[parent, env]"
        )
    for callee in callees:
        body.fill(len(body.lines) + 3)
        body.call(callee)
    body.add(rng.choice(LOOPS), info="other.info")
    body.fill(24)
    for kind, element in (("v", "vec3"), ("s", "f32")):
        name = rng.choice([name for name in STATE if STATE[name] == element])
        target = f"own.{name}[link, env]"
        body.lines.append(f"{target} = 0.75 * {target} + dt * lw.tanh({body.mean(kind)})")
    return func(f"{which.name}(link, env, dt, own: State, other: Group)", body.lines)


def stage(name, loops):
    lines = ["links = world.group0.state.pos.shape[0]", "envs = world.group0.state.pos.shape[1]"]
    for updates in loops:
        if any(u.reads_parent for u in updates):
            heads = ["for env in range(envs):", "    for link in range(links):"]
        else:
            heads = ["for link, env in lw.ndrange(links, envs):"]
        lines += heads
        for name_, (own, other), _ in updates:
            call = f"{name_}(link, env, dt, world.group{own}.state, world.group{other})"
            lines.append("    " * len(heads) + call)
    return func(f"{name}(world: World, dt)", lines)


def dealt(rng, items):
    """Yield the items in one shuffled order after another, so that all are used alike."""
    while True:
        yield from rng.sample(items, len(items))


def generate(tenths=10, package="lanewise", fastcache=False):
    """Return a module with the kernel `step(world, dt)`, at `tenths` tenths of the full size."""
    rng = random.Random(tenths)
    parts = [HEADER.format(package=package).rstrip(), *dataclasses_of(tenths)]

    formulas = [f"formula{k}" for k in range(4 * tenths)]
    parts += [formula(rng, name, [], 14) for name in formulas]
    next_formula = dealt(rng, formulas).__next__

    laws = [f"law{k}" for k in range(4 * tenths)]
    parts += [formula(rng, name, [next_formula()], 18) for name in laws]
    next_law = dealt(rng, laws).__next__

    updates = [
        Update(f"update{k}", (k % tenths, rng.randrange(tenths)), reads_parent=k % 5 == 0)
        for k in range(9 * tenths)
    ]
    parts += [update(rng, which, [next_law(), next_formula()]) for which in updates]
    next_update = dealt(rng, updates).__next__

    stages = [f"stage{k}" for k in range(3 * tenths)]
    for name in stages:
        parts.append(stage(name, [[next_update() for _ in range(n)] for n in (2, 1, 1)]))

    decorator = "@lw.kernel(fastcache=True)" if fastcache else "@lw.kernel"
    calls = [f"    {name}(world, dt)" for name in stages]
    parts.append("\n".join([decorator, "def step(world: World, dt: f32):", *calls]))
    return "\n\n\n".join(parts) + "\n"
