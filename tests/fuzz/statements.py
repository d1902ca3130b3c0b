"""Random statements, which assign only what their scope allows and always come to an end."""

import itertools
from dataclasses import replace

from fuzz.expressions import FLOATS, INTEGERS, scalar_of
from fuzz.tree import Block, Expression, Statement


class Statements:
    def __init__(self, expressions):
        self.expressions = expressions
        self.rng = expressions.rng
        self.portable = expressions.portable
        self.numbers = itertools.count()
        self.size = self.rng.choice((1, 1, 2, 2, 3))  # The depth of expressions.
        self.combiner = "add"  # Of the current loop's shared updates, which must commute.
        self.degree = 0  # The greatest of any scope.

    def name(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def subscript(self, length):
        """Out-of-range accesses are undefined in the peers, and a literal component must exist."""
        if self.portable:
            return self.expressions.unfoldable(f"{{}} % {length}")
        return "{}" if length == "n" else "{} + 0 * n"

    def parts(self, kind, element, text):
        """The places in a scalar, vector, matrix or struct."""
        length, is_regular = self.expressions.length, self.expressions.is_regular()
        column = str(length - 1) if is_regular else self.subscript(length)
        if element == "vector":
            return (*[("v" + kind, text)] * 2, (kind, f"{text}.x"), (kind, f"{text}[{column}]"))
        if element == "matrix":
            row = "0" if is_regular else self.subscript(2)
            return ("v" + kind, f"{text}[1, :]"), (kind, f"{text}[{row}, {column}]")
        if element == "struct":
            return (("i32", f"{text}.p"), *self.parts(kind, "vector", f"{text}.q")[1:])
        return ((kind, text),) * 2

    def within(self, scope, *indices, degree=0):
        """The scope of a loop's body."""
        self.degree = max(self.degree, scope.degree + degree)
        return replace(scope, indices=scope.indices + indices, degree=scope.degree + degree)

    def declaration(self, scope):
        """Return it, and the places that it makes."""
        kind, name, rng = self.expressions.kind(), self.name("v"), self.rng
        element, text, kinds = "scalar", "{}", [kind]
        if rng.random() < 0.1 + self.expressions.vector_share:
            element, text, kinds = rng.choice(
                [("vector", "{}", ["v" + kind])] * 2
                + [("matrix", "lw.Matrix.rows([{}, {}])", ["v" + kind] * 2)]
                + [("struct", "lw.Struct(p={}, q={})", ["i32", "v" + kind])]
            )
        elif rng.random() < 0.1:
            kind, kinds = "u1", ["u1"]
        elif rng.random() < 0.15 and (own := [p for p in scope.writable if p[0] in INTEGERS]):
            target = self.expressions.place(own, scope, 1)
            operands = (*target.operands, self.expressions.of(target.kind, scope, 1))
            call = f"lw.atomic_{rng.choice(('add', 'sub', 'max', 'xor'))}({target.text}, {{}})"
            return Statement(f"{name} = {call}", operands), ((target.kind, name),)
        operands = tuple(self.expressions.of(each, scope, min(self.size, 2)) for each in kinds)
        return Statement(f"{name} = {text}", operands), self.parts(kind, element, name)

    def assignment(self, scope, value=None):
        if not scope.writable:
            return self.update(scope, value)
        target = self.expressions.place(scope.writable, scope, 1)
        signs = ["="] * 4 + ["+=", "+=", "-=", "*="] * (target.kind != "u1")
        signs += ["|=", "^="] * (scalar_of(target.kind) in INTEGERS)
        value = self.value_for(target.kind, scope, value)
        text = f"{target.text} {self.rng.choice(signs)} {{}}"
        return Statement(text, (*target.operands, value))

    def value_for(self, kind, scope, value):
        if value is None:
            return self.expressions.of(kind, scope, self.size)
        if kind == "u1":
            return Expression(kind, "({} > 3)", (self.expressions.converted(value, "i32"),))
        return self.expressions.converted(value, kind)

    def update(self, scope, value=None):
        """Floats take only small whole numbers, whose sum does not depend on their order."""
        target = self.expressions.place(scope.updatable, scope, 2)
        scalar, combiner = scalar_of(target.kind), self.combiner
        if scalar in FLOATS:
            whole = self.value_for(target.kind.replace(scalar, "i32"), scope, value)
            value = Expression(target.kind, f"lw.cast({{}} & 3, {scalar})", (whole,))
            combiner = combiner if combiner in ("min", "max") else "add"
        else:
            value = self.value_for(target.kind, scope, value)
        is_plain = target.text == "total" and scalar in INTEGERS and not self.portable
        if is_plain and combiner in ("min", "max") and self.rng.random() < 0.5:
            return Statement(f"total = {combiner}(total, {{}})", (value,))
        if combiner == "add":
            combiner = self.rng.choice(("add", "add", "sub"))
        return Statement(f"lw.atomic_{combiner}({target.text}, {{}})", (*target.operands, value))

    def branch(self, scope, depth):
        blocks = tuple(self.block(scope, depth - 1) for _ in range(self.rng.randint(1, 2)))
        return Statement("if {}:", (self.expressions.condition(scope, 1),), blocks)

    def inner_loop(self, scope, depth):
        index, choice = self.name("k"), self.rng.random()
        inner = replace(self.within(scope, index), exits=("break", "continue"))
        if choice < 0.12:
            cap, test = self.rng.choice(("7", "s + 3")), self.expressions.condition(inner, 1)
            # The count is part of the heading, so that no shrinking makes the loop endless.
            text = f"{index} = 0\nwhile {{}} and {index} < {cap}:\n    {index} += 1"
            loop = Statement(text, (test,), (self.block(inner, depth - 1),))
            use = self.assignment(scope, Expression("i32", index))
            return Statement("if lw.static(True):", (), (Block((loop, use)),))
        if choice < 0.25:
            test = self.expressions.condition(scope, 1)
            text = f"{index} = 0\nwhile lw.atomic_add({index}, 1) < 9 and {{}}:"
            return Statement(text, (test,), (self.block(inner, depth - 1),))
        if choice < 0.35:
            inner = replace(inner, exits=()) if self.portable else inner
            return Statement(f"for {index} in lw.static(range(2)):", (), (self.block(inner, 0),))
        if choice < 0.5 and scope.degree < 3 and not scope.returns:
            inner = replace(self.within(scope, index, degree=1), exits=inner.exits)
            return Statement(f"for {index} in range(n):", (), (self.block(inner, 0),))
        forms = ["range(3)", "range({} % 6)", "range({} % 4 - 1, {} % 9)", "range(s)"]
        text = self.rng.choice(forms + ([] if self.portable else ["range({} % 9, -1, -2)"]))
        text = self.expressions.unfoldable(text)
        bounds = tuple(self.expressions.index(scope, 1) for _ in range(text.count("{}")))
        return Statement(f"for {index} in {text}:", bounds, (self.block(inner, depth - 1),))

    def early_exit(self, scope):
        exits = [Statement(word) for word in scope.exits]
        if scope.returns and not self.portable:
            exits.append(Statement("return {}", (self.expressions.of(scope.returns, scope, 1),)))
        if not exits:
            return self.assignment(scope)
        block = Block((self.rng.choice(exits),))
        return Statement("if {}:", (self.expressions.condition(scope, 1),), (block,))

    def row(self, scope):
        """A long plain loop that folds what it reads, as in a product of a matrix and a vector."""
        rng, index, total = self.rng, self.name("k"), self.name("v")
        kind = self.expressions.kind()
        inner = self.within(scope, index, degree=1)
        fold = rng.choice(["T + {}", "T + {}", "T * 3 - {}", "T + {} * {}"])
        if kind in INTEGERS:
            fold = rng.choice([fold, "min(T, {})", "max(T, {})", "T ^ {}"])
        terms = tuple(self.expressions.of(kind, inner, 1) for _ in range(fold.count("{}")))
        body = [Statement(f"{total} = lw.cast({fold.replace('T', total)}, {kind})", terms)]
        body += [self.assignment(inner) for _ in range(rng.choice((0, 0, 1)))]
        span = rng.choice(("n", "n", "1, n - 1", f"{scope.indices[0]}, n", scope.indices[0]))
        start = Statement(f"{total} = {{}}", (self.expressions.of(kind, scope, 0),))
        loop = Statement(f"for {index} in range({span}):", (), (Block(tuple(body)),))
        return Block((start, loop, self.assignment(scope, Expression(kind, total))))

    def block(self, scope, depth):
        statements, outer, variables = [], scope, []
        for _ in range(self.rng.randint(1, 2 + depth)):
            choice = self.rng.random()
            if choice < 0.2:
                statement, places = self.declaration(scope)
                scope = scope.with_places(places)
                variables.append(places)
            elif choice < 0.4 and depth > 0:
                statement = self.branch(scope, depth)
            elif choice < 0.6 and depth > 0:
                statement = self.inner_loop(scope, depth)
            elif choice > 0.85 and scope.updatable:
                statement = self.update(scope)
            elif 0.73 < choice <= 0.85 and not self.expressions.is_regular():
                statement = self.early_exit(scope)
            else:
                statement = self.assignment(scope)
            statements.append(statement)
        # A variable that reaches no memory would be compiled to nothing, and test nothing.
        uses = (self.assignment(outer, self.expressions.place(v, scope, 0)) for v in variables)
        return Block((*statements, *uses))
