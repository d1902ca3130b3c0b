"""Random kernels, each with one right result.

A parallel iteration reads anywhere in the arrays that its loop leaves alone, reads and writes only
its own cell of the others, and updates shared counters atomically. So any order of the iterations
gives one result. A serial loop may touch anything anywhere. So may every loop of an ordered
program, which runs on one CPU thread, where results match those of running the iterations in order.
"""

import random
from dataclasses import dataclass, replace

from fuzz.expressions import INTEGERS, Expressions, Scope
from fuzz.statements import Statements
from fuzz.tree import Block, Statement

COMBINERS = ("add", "add", "add", "min", "max", "and", "or", "xor")


@dataclass(frozen=True)
class Array:
    name: str
    kind: str
    rank: int
    element: str = "scalar"  # Or "vector", "matrix" with two rows, or "struct".
    is_counter: bool = False


@dataclass(frozen=True)
class Program:
    """`body` defines `kernel(n, s, *arrays)`, where `n` is the extent of every axis."""

    seed: int
    header: str
    body: Block
    arrays: tuple
    length: int  # Of vectors.
    degree: int  # The work grows as n to this power.
    overlap: int | None  # How far `y` is ahead of `x`, if they share memory.
    are_fields: bool
    is_ordered: bool
    is_portable: bool

    def __str__(self):
        return "\n".join([self.header, *self.body.lines(), ""])


class Writer:
    def __init__(self, seed, portable):
        self.seed, self.portable = seed, portable
        self.rng = rng = random.Random(seed)
        # One thread keeps the order of iterations, but not the rounding of float sums.
        self.is_ordered = not portable and rng.random() < 0.12
        self.expressions = Expressions(rng, portable, portable or self.is_ordered)
        self.statements = Statements(self.expressions)
        self.are_fields = rng.random() < 0.35
        self.overlap = None
        if not (portable or self.are_fields) and rng.random() < 0.3:
            self.overlap = rng.choice((0, 0, 1, -1, 3))
        self.arrays = self.choose_arrays()
        self.depth = rng.choice((0, 0, 1, 1, 1, 2))

    def choose_arrays(self):
        rng, kind = self.rng, self.expressions.kind

        def element():
            is_compound = rng.random() < 0.1 + 1.5 * self.expressions.vector_share
            compounds = ["vector", "vector", "matrix"] + ["struct"] * self.are_fields
            return rng.choice(compounds) if is_compound else "scalar"

        x = Array("x", kind(), 1, element())
        arrays = [x, replace(x, name="y"), Array("z", kind(), 2, element())]
        arrays += [Array("a", kind(), 1, element()), Array("b", kind(), 2, element())]
        arrays += [Array("flags", "u1", rng.randint(1, 2))] * (rng.random() < 0.2)
        exact = rng.choice([k for k in self.expressions.kinds if k not in ("f16", "bf16")])
        shape = rng.choice((1, 1, 2)), rng.choice(("scalar", "vector"))
        return (*arrays, Array("bins", exact, *shape, is_counter=True))

    def places(self, array, indices=None):
        indices = indices or [self.statements.subscript("n")] * array.rank
        text = f"{array.name}[{', '.join(indices)}]"
        return self.statements.parts(array.kind, array.element, text)

    def anywhere(self, arrays):
        return tuple(place for array in arrays for place in self.places(array))

    def parallel_scope(self, scope, indices, written):
        """Give each iteration its own cell of the arrays that the loop writes."""
        rng, (x, y, *_) = self.rng, self.arrays
        taken = set(written)
        if self.overlap is not None and taken & {x, y}:
            taken |= {x, y}
            if self.overlap:
                written = [array for array in written if array != y or x not in written]
        own = ()
        for array in written:
            cell = [*indices, *[self.statements.subscript("n")] * (array.rank - len(indices))]
            own += self.places(array, cell[::-1] if rng.random() < 0.3 else cell)
        *plain, bins = self.arrays
        shared = ()
        if not written or rng.random() < 0.4:
            counters = self.places(bins), (self.total,)
            shared = rng.choice((*counters, sum(counters, ())))
        readable = [array for array in plain if array not in taken] + ([] if shared else [bins])
        scope = replace(scope, readable=scope.readable + self.anywhere(readable), updatable=shared)
        return scope.with_places(own)

    def serial_scope(self, scope, indices, written):
        """Mostly as a parallel loop's, so that the compiler may find it to be one."""
        if indices and self.rng.random() < 0.5:
            scope = self.parallel_scope(scope, indices, written)
            return scope.with_places(self.anywhere(written[: self.rng.randint(0, 1)]))
        written = written or self.arrays[:1]
        readable = scope.readable + self.anywhere(self.rng.sample(self.arrays, 2))
        total = (self.total,) * (self.total[0] in INTEGERS)
        return replace(scope, readable=readable).with_places(self.anywhere(written) + total)

    def span(self):
        spans = ["n", "n", "1, n - 1"] + ([] if self.portable else ["-2, n + 3", "s, n"])
        return self.rng.choice(spans)

    def loop_header(self, indices, written, is_serial):
        rng, names = self.rng, ", ".join(indices)
        if len(indices) == 2:
            sources = ["lw.ndrange(n, n)", "lw.ndrange((1, n - 1), (2, n))"]
        else:
            sources = [f"range({self.span()})"]
        if not (is_serial or self.is_ordered):
            sources += [rng.choice(sources), "xz"[len(indices) - 1]]
        if not written and len(indices) == 1 and rng.random() < 0.5:
            sources = ["range(n * n)"]  # Long enough for threads to want copies of a counter.
        prefix = "lw.loop_config(serialize=True)\n" if is_serial else ""
        return f"{prefix}for {names} in {rng.choice(sources)}:"

    def outer_loop(self, scope):
        rng, statements = self.rng, self.statements
        statements.combiner = rng.choice(COMBINERS + ("mul",) * (not self.portable))
        indices = tuple(statements.name(prefix) for prefix in "mj"[: rng.choice((1, 1, 2))])
        is_serial = rng.random() < 0.3
        is_nest = is_serial and len(indices) == 2 and rng.random() < 0.7
        candidates = [a for a in self.arrays if a.rank >= len(indices) and not a.is_counter]
        written = rng.sample(candidates, rng.choice((0, 1, 1, 1, 1, 2, 2)))
        text = self.loop_header(indices[:1] if is_nest else indices, written, is_serial)
        scope = statements.within(scope, *indices, degree=len(indices) + ("n * n" in text))
        scope = replace(scope, exits=("continue", "break") if is_serial else ("continue",))
        reach = self.serial_scope if is_serial or self.is_ordered else self.parallel_scope
        scope = reach(scope, indices, written)
        is_row = scope.degree < 3 and rng.random() < 0.2
        body = statements.row(scope) if is_row else statements.block(scope, self.depth)
        if is_nest:
            body = Block((Statement(f"for {indices[1]} in range({self.span()}):", (), (body,)),))
        return Statement(text, (), (body,))

    def func(self, funcs):
        statements, kind = self.statements, self.expressions.kind
        name, result = statements.name("f"), kind()
        parameters = tuple((kind(), statements.name("p")) for _ in range(2))
        scope = Scope(funcs=funcs, returns=result).with_places(parameters)
        last = Statement("return {}", (self.expressions.of(result, scope, 2),))
        # A loop at a func's top level could be parallel.
        block = statements.block(scope, 1)
        typed = ", ".join(f"{parameter}: {kind}" for kind, parameter in parameters)
        decorator = "func" if self.portable or self.rng.random() < 0.7 else "real_func"
        text = f"@lw.{decorator}\ndef {name}(n: i32, s: i32, {typed}) -> {result}:"
        body = Block((Statement("if n >= 0:", (), (block,)), last))
        return Statement(text, (), (body,)), (result, name, tuple(kind for kind, _ in parameters))

    def kernel(self, funcs):
        rng, statements = self.rng, self.statements
        self.total = kind, _ = self.arrays[-1].kind, "total"
        body, scope = [Statement(f"total = {kind}(5)")], Scope(funcs=funcs)
        for _ in range(rng.choice((1, 1, 1, 2))):
            serial = self.serial_scope(scope, (), [])
            if rng.random() < 0.15:
                statement, places = statements.declaration(serial)
                body.append(statement)
                scope = replace(scope, readable=scope.readable + places)
            elif rng.random() < 0.1:
                body.append(statements.assignment(serial))
            loop = self.outer_loop(scope)
            if rng.random() < 0.03:
                loop = Statement("for _ in lw.static(range(2)):", (), (Block((loop,)),))
            body.append(loop)
        parameters = ["n: i32", "s: i32"]
        for array in self.arrays:
            ndarray = f"lw.types.ndarray({element_type(array)}, {array.rank})"
            parameters.append(f"{array.name}: {'lw.template()' if self.are_fields else ndarray}")
        text = f"@lw.kernel\ndef kernel({', '.join(parameters)}) -> {kind}:"
        return Statement(text, (), (Block((*body, Statement("return total"))),))

    def header(self):
        length, kinds = self.expressions.length, sorted(set(self.expressions.kinds))
        lines = ["import lanewise as lw", f"from lanewise import {', '.join(kinds)}, u1"]
        lines += [f"v{kind} = lw.types.vector({length}, {kind})" for kind in kinds]
        for kind, element in sorted({(array.kind, array.element) for array in self.arrays}):
            if element == "matrix":
                lines.append(f"m{kind} = lw.types.matrix(2, {length}, {kind})")
            elif element == "struct":
                lines.append(f"s{kind} = lw.types.struct(p=i32, q=v{kind})")
        return "\n".join([*lines, ""])

    def program(self):
        definitions, funcs = [], ()
        for _ in range(self.rng.choice((0, 0, 0, 0, 1, 2))):
            definition, signature = self.func(funcs)
            definitions.append(definition)
            funcs += (signature,)
        body = Block((*definitions, self.kernel(funcs)))
        return Program(
            self.seed,
            self.header(),
            body,
            self.arrays,
            self.expressions.length,
            self.statements.degree,
            self.overlap,
            self.are_fields,
            self.is_ordered,
            self.portable,
        )


def element_type(array):
    """Its name in the program."""
    return array.kind if array.element == "scalar" else array.element[0] + array.kind


def generate(seed, portable=False):
    """A portable program has only integers, and means the same to Quadrants."""
    return Writer(seed, portable).program()
