"""Random programs of the kinds whose loops are tiled, swapped, merged or folded into products.

Each writer starts from the usual form of such a program, and often strays from it in a way that
makes the transformation wrong.
"""

import textwrap

from .random_programs import Writer


def indented(header, statements):
    return f"{header}:\n{textwrap.indent(chr(10).join(statements), '    ')}"


class GridWriter(Writer):
    """A writer over square arrays with `n` on a side."""

    SIZES = (7, 37, 70)

    def start(self, dtypes):
        self.setup.append(f"n = {self.pick(self.SIZES)}")
        self.dtype = self.pick(dtypes)
        self.n = self.parameter("n")

    def grids(self, count, rank):
        names = []
        for _ in range(count):
            if self.chance(30):
                names.append(self.array_parameter(["n"] * rank, self.dtype))
            else:
                shape = ", ".join("n" * rank)
                names.append(
                    self.parameter(f"filled({len(self.setup)}, [{shape}], {self.dtype!r})")
                )
        if self.chance(8):
            names.append(self.parameter(self.pick([names[0], f"{names[0]}.T"])))
        return names

    def local(self, expression, is_returned=True):
        name = f"w{len(self.body)}"
        self.body.append(f"{name} = {expression}")
        self.values = self.run(self.body)
        if is_returned:
            self.locals.append(name)
        return name


class StepWriter(GridWriter):
    """Time steps that copy an array, update its interior from the copy and then set its borders."""

    def write(self):
        self.start(["int64", "int32", "float64", "float32", "complex128"])
        self.rank = self.pick([2, 2, 1, 3])
        self.arrays = self.grids(2, self.rank)
        if self.chance(30):
            self.arrays.append(self.local(f"{self.arrays[0]} + 1"))
        self.steps = self.parameter(f"n % 4 + {self.pick([0, 1])}")
        self.total = self.local(f"np.{self.dtype}(0)")
        self.alias = self.local(f"{self.pick(self.arrays)}[...]", is_returned=False)
        return self.program(lambda: self.loop(0), self.pick([1, 1, 2]))

    def loop(self, depth):
        body = [self.statement(depth) for _ in range(self.pick([1, 2, 3]))]
        body.insert(self.random.randint(0, len(body)), self.update())
        if self.chance(12):
            body.append(f"if s{depth} == 1:\n    {self.pick(['break', 'continue'])}")
        return indented(f"for s{depth} in range({self.steps})", body)

    def statement(self, depth):
        name, kind = self.pick(self.arrays), self.random.randrange(12)
        corner = ", ".join(self.pick(["0", "1", "-1"]) for _ in range(self.rank))
        if kind < 1 and depth == 0:
            return self.loop(1)
        if kind < 3:
            return self.update()
        if kind < 4:
            return indented(f"if s{depth} % 2 == {self.pick([0, 1])}", [self.update()])
        if kind < 6:
            return f"{self.total} += {self.pick([name, name, self.alias])}[{corner}]"
        if kind < 7:
            return f"{name}[{corner}] = s{depth}"
        return self.border(name)

    def border(self, name):
        lead = self.pick(["", "..., "])
        edge, inner = self.pick([("0", "1"), ("-1", "-2"), ("0", "-2")])
        return f"{name}[{lead}{edge}] = {name}[{lead}{inner}]"

    def update(self):
        """Return statements that set a box of an array from its neighbourhood."""
        forms = (("1:-1", "2:", ":-2"), ("1:-1", "2:", ":-2"), ("1:", ":-1"), (":", "::-1"))
        axes = [self.pick(forms) for _ in range(self.rank)]
        box = ", ".join(parts[self.pick([0, 0, 0, 1])] for parts in axes)

        def near(name):
            return f"{name}[{', '.join(map(self.pick, axes))}]"

        name, other = self.pick(self.arrays), self.pick(self.arrays)
        old = "old" if self.chance(65) else name
        lines = [f"old = {name}.copy()"] if old == "old" else []
        if self.chance(20):
            lines.append(self.border(self.pick([name, old, other])))
        lines.append(f"{name}[{box}] {self.pick(['=', '=', '-='])} {near(old)} - {near(old)}")
        if self.chance(40):
            lines[-1] += f" + {near(self.pick([name, other]))}"
        if self.chance(25):
            lines.append(self.border(name))
        if self.chance(45):
            lines.append(f"{other}[{box}] = {near(old)} + {near(self.pick([name, other, old]))}")
        return "\n".join(lines)


class LineWriter(GridWriter):
    """Recurrences along lines, forward and back; columns that are read again; and transposes."""

    def write(self):
        self.start(["int64", "int32", "float64"])
        self.rank = self.pick([2, 2, 3])
        self.arrays = self.grids(2, self.rank)
        for _ in range(self.pick([1, 2])):
            name = self.local(f"np.empty_like({self.arrays[0]})", is_returned=False)
            self.scratch = name
            self.body.append(self.first_sweep(name))
            self.arrays += [name, name]
            if self.chance(15):
                self.locals.append(name)
        self.values = self.run(self.body)
        forms = [self.sweep] * 3 + [self.transpose]
        if self.rank == 2 and self.dtype != "float64":
            forms += [self.columns, self.product]
        return self.program(lambda: self.pick(forms)(), self.pick([1, 2, 3]))

    def first_sweep(self, name):
        source = self.pick(self.arrays)
        step = f"{name}[..., k] = {source}[..., k] - {name}[..., k - 1]"
        return f"{name}[..., 0] = 1\n" + indented(f"for k in range(1, {self.n})", [step])

    def sweep(self):
        span, before = self.pick([(f"1, {self.n}", "k - 1"), (f"{self.n} - 2, -1, -1", "k + 1")])
        parts = self.pick(
            [["..."], ["..."], ["..."], ["1:, ...", ":-1, ..."], ["...", "::-1, ..."]]
        )
        body = []
        for _ in range(self.pick([1, 1, 2])):
            target, source = self.pick(self.arrays), self.pick([self.scratch, *self.arrays])
            own = self.pick(parts)
            value = f"{source}[{self.pick(parts)}, k] - {target}[{own}, {before}]"
            body.append(f"{target}[{own}, k] = {value}")
        return indented(f"for k in range({span})", body)

    def transpose(self):
        first, second, third = (self.pick(self.arrays) for _ in range(3))
        part = self.pick(["...", "1:", "..., 2:"])
        return f"{first}[{part}] = {second}.T[{part}] + {third}[{part}]"

    def columns(self):
        target, left = self.pick(self.arrays), self.pick(self.arrays)
        right = self.pick([target, target, *self.arrays])
        rows, column = self.pick(["i + 1 :", ":i", ":"]), self.pick(["j", "j", "j", "j - 1"])
        step = f"{target}[i, j] += {left}[{rows}, i] @ {right}[{rows}, {column}]"
        inner = indented(f"for j in range({self.pick(['', '3, '])}{self.n})", [step])
        return indented(f"for i in range({self.n})", [inner])

    def product(self):
        target, left, right = (self.pick(self.arrays) for _ in range(3))
        statement = f"{target}[i, j] += {left}[i, k] * {right}[k, j]"
        for index in "kji":
            statement = indented(f"for {index} in range({self.n})", [statement])
        return statement


class ProductWriter(GridWriter):
    """Rank-1 updates, and scaled products with vectors and matrices."""

    SIZES = (7, 70, 131)

    def write(self):
        self.start(["float64"])
        self.matrices, self.vectors = self.grids(self.pick([1, 3]), 2), self.grids(3, 1)
        self.scale = self.parameter(self.pick(["2.0", "-0.5", "0.0", "np.float64(1.5)"]))
        return self.program(self.statements, self.pick([1, 2]))

    def statements(self):
        matrix = self.pick(self.matrices)
        if len(self.matrices) > 1 and self.chance(60):
            return self.with_matrix(matrix)
        lines = [self.update(matrix), self.with_vector(matrix)]
        for _ in range(self.pick([0, 1, 1])):
            extra = f"{self.pick(self.vectors)}[:] += {self.pick(self.matrices)}[0]"
            extra = self.pick([extra, f"{matrix}[1] = 2", self.with_vector(matrix)])
            lines.insert(self.random.randint(0, 2), extra)
        if self.chance(15):  # A variable that is rebound may be any of the matrices.
            lines = [line.replace(f"{matrix} +=", "m +=") for line in lines]
            loop = indented("for _ in range(2)", [*lines, f"m = {self.pick(self.matrices)}"])
            return f"m = {matrix}\n{loop}"
        return "\n".join(lines)

    def scaled(self, operand):
        return self.pick([operand, operand, f"{self.scale} * {operand}", f"2 * {operand}"])

    def update(self, matrix):
        u, v = self.pick(self.vectors), self.pick(self.vectors)
        rows = self.pick([":", ":", ":-2", "1:"])
        forms = [f"{matrix}[{rows}] += np.outer({u}[{rows}], {v})", f"{matrix}.T[:] *= {u}"]
        return self.pick([*forms, f"{matrix} += np.outer({u}, {v})"])

    def with_vector(self, matrix):
        vector = self.scaled(self.pick([*self.vectors, f"{matrix}[2]"]))
        matrix += self.pick(["", "", ".T"])
        product = self.pick([f"{vector} @ {matrix}", f"{matrix} @ ({vector})"])
        return f"{self.pick(self.vectors)}[:] {self.pick(['=', '+='])} {product}"

    def with_matrix(self, target):
        others = [name for name in self.matrices if name != target or self.chance(25)]
        left, right = (self.pick(others) + self.pick(["", ".T"]) for _ in range(2))
        rows = self.pick([":", ":", "1:", "::-1"])
        product, lines = f"{left}[{rows}] @ {right}", []
        if self.chance(30):
            name = f"t{len(self.locals)}" if self.chance(50) else "kept"
            lines = [f"{name} = {product}", f"{self.pick(self.matrices)}[0] = 1"]
            product, lines = name, lines[: self.pick([1, 2])]
        old = self.scaled(f"{self.pick([target, target, target, *others])}[{rows}]")
        product, sign = self.scaled(product), self.pick("+-")
        sums = [f"= {product}", f"{sign}= {product}", f"= {old} {sign} {product}"]
        assignment = self.pick([*sums, f"= {product} {sign} {old}"])
        return "\n".join([*lines, f"{target}[{rows}] {assignment}"])
