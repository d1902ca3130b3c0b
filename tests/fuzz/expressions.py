"""Random expressions, whose every bit the language defines under `fast_math=False`.

A kind is the name of a scalar type, or that name after a `v` for a vector of it. All the vectors of
one program have one length.
"""

from dataclasses import dataclass, replace

from fuzz.tree import Expression

SIGNED = ("i8", "i16", "i32", "i64")
UNSIGNED = ("u8", "u16", "u32", "u64")
FLOATS = ("f16", "bf16", "f32", "f64")
INTEGERS = SIGNED + UNSIGNED

COMPARISONS = ["({} " + sign + " {})" for sign in ("<", "<=", "==", "!=", ">", ">=")]
ARITHMETIC = ["({} + {})", "({} - {})", "({} * {})"]
INTEGER_OPS = [*ARITHMETIC, "({} & {})", "({} | {})", "({} ^ {})", "min({}, {})", "max({}, {})"]
INTEGER_OPS += ["(-{})", "(~{})"]
# These have a meaning for any operands in Lanewise, but not in its peers.
EDGY = ["({} // {})", "({} % {})", "({} << {})", "({} >> {})", "lw.raw_div({}, {})"]
EDGY += ["lw.raw_mod({}, {})", "lw.bit_shr({}, {})", "lw.math.popcnt({})", "lw.math.clz({})"]
EDGY += ["({} ** 3)", "abs({})"]
TAME = ["({} // (({} & 7) + 1))", "({} % (({} & 7) + 1))", "({} << ({} & 7))", "({} >> ({} & 7))"]
TAME += ["({} // 4)", "({} % 8)", "({} // 3)", "({} % 5)"]
# Of two zeros either may be the lesser, and adding zero makes them one.
FLOAT_OPS = [*ARITHMETIC * 3, "({} / {})", "(min({}, {}) + 0)", "(max({}, {}) + 0)", "(-{})"]
FLOAT_OPS += ["abs({})", "lw.sqrt({})", "lw.floor({})", "lw.ceil({})", "lw.round({})", "({} ** 2)"]
FLOAT_OPS += ["({} / {})", "({} // {})", "({} % {})"]
FLOAT_LITERALS = (0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 0.1, -3.75, 1000.0, 1e-3)


def scalar_of(kind):
    return kind.removeprefix("v")


@dataclass(frozen=True)
class Scope:
    """What may be named here. A place is a kind, and a text with a `{}` for each index."""

    readable: tuple = ()
    writable: tuple = ()
    updatable: tuple = ()  # Shared places, which take only atomic updates.
    indices: tuple = ()
    funcs: tuple = ()  # Of (kind, name, the parameters' kinds).
    exits: tuple = ()
    returns: str = ""
    degree: int = 0  # Code here runs about n to this power times.

    def with_places(self, places):
        return replace(self, readable=self.readable + places, writable=self.writable + places)


class Expressions:
    """`portable` keeps to what Quadrants defines too.

    Each program draws its own habits. One odd subscript is enough to rule out most optimisations,
    so with the same odds in every program few would reach them.
    """

    def __init__(self, rng, portable, only_integers):
        self.rng = rng
        self.portable = portable
        others = INTEGERS if only_integers else (*INTEGERS, *FLOATS, *("f32", "f64") * 3)
        self.kinds = ("i32", *rng.sample(others, rng.choice((1, 1, 2))))
        self.length = rng.choice((2, 3, 3, 4) if portable else (2, 3, 3, 4, 4, 5))
        self.regularity = rng.choice((0, 0.5, 0.9, 1))
        self.indirection = rng.choice((0, 0.25, 0.25, 0.7))  # The odds that data gives an index.
        self.vector_share = rng.choice((0, 0, 0.1, 0.3))

    def kind(self):
        return self.rng.choice(self.kinds)

    def is_regular(self):
        return self.rng.random() < self.regularity

    def unfoldable(self, text):
        """Keeps dividends from being constants: Quadrants 1.6.0 folds `-5 // 4` to -1."""
        if not self.portable:
            return text
        return text.replace("{} //", "({} ^ s) //").replace("{} %", "({} ^ s) %")

    def literal(self, kind):
        scalar = scalar_of(kind)
        if scalar in FLOATS:
            value = self.rng.choice(FLOAT_LITERALS)
        else:
            low = -(2 ** (int(scalar[1:]) - 1)) if scalar in SIGNED else 0
            high = low + 2 ** int(scalar[1:]) - 1
            values = (0, 1, 2, 3, 4, 7, 8, 31, 100, -1, -5, low + self.portable, high)
            value = max(self.rng.choice(values), low)
        return self.converted(Expression(scalar, f"{scalar}({value})"), kind)

    def neighbour(self, index):
        shift = self.rng.choice((0, 0, 0, 0, -1, -1, 1, 1, 2, -3))
        return Expression("i32", f"({index} + {shift})" if shift else index)

    def index(self, scope, depth):
        """Mostly the affine forms that the optimiser reasons about, and often out of range."""
        rng = self.rng
        if depth > 0 and rng.random() < self.indirection:
            text = rng.choice(
                ("({} % 7)", "({} & 3)", "({} % 41 - 2)", "({} % n)", "({} % n)", "{}")
            )
            return Expression("i32", self.unfoldable(text), (self.of("i32", scope, depth - 1),))
        a, b = (rng.choice(scope.indices or ("s",)) for _ in range(2))
        shift = rng.randint(-3, 3)
        forms = [a, a, f"({a} + {shift})", f"({a} + {shift})", f"({a} + {b})", f"({a} - {b})"]
        forms += [f"(2 * {a} + {shift})", f"(n - 1 - {a})", f"({a} // 2)", f"(({a} + {shift}) % n)"]
        forms += [f"min({a} + 1, n - 1)", f"max({a} - 1, 0)", str(abs(shift)), "s", f"({a} + s)"]
        return Expression("i32", rng.choice(forms))

    def place(self, places, scope, depth):
        kind, text = self.rng.choice(places)
        count = text.count("{}")
        if 0 < count <= len(scope.indices) and self.is_regular():
            order = self.rng.sample(scope.indices, count)
            indices = map(self.neighbour, self.rng.choice([order] + [scope.indices[-count:]] * 3))
        else:
            indices = (self.index(scope, depth) for _ in range(count))
        return Expression(kind, text, tuple(indices))

    def condition(self, scope, depth):
        rng, choice = self.rng, self.rng.random()
        flags = [place for place in scope.readable if place[0] == "u1"]
        if depth > 0 and choice < 0.25:
            text = rng.choice(("({} and {})", "({} or {})", "({} and not {})", "({} != {})"))
            operands = [self.condition(scope, depth - 1) for _ in range(2)]
        elif choice < 0.55:
            text, operands = rng.choice(COMPARISONS), [self.index(scope, 0) for _ in range(2)]
        elif choice < 0.65 and flags:
            return self.place(flags, scope, depth)
        else:
            kind, text = self.kind(), rng.choice([*COMPARISONS, "({} <= {} < {})"])
            operands = [self.of(kind, scope, depth) for _ in range(text.count("{}"))]
        return Expression("u1", text, tuple(operands))

    def converted(self, value, kind):
        scalar = scalar_of(kind)
        if value.kind.startswith("v") and kind == scalar:
            text = self.rng.choice(("{}.sum()", "{}[1]", "{}.x", "{}.norm_sqr()"))
            value = Expression(scalar_of(value.kind), text, (value,))
        if scalar_of(value.kind) != scalar:
            # A float that does not fit an integer has no defined value.
            is_narrowed = scalar_of(value.kind) in FLOATS and scalar in INTEGERS
            text = "min(max({}, 0), 100)" if is_narrowed else "{}"
            cast = kind if value.kind.startswith("v") else scalar
            value = Expression(cast, f"lw.cast({text}, {scalar})", (value,))
        return value if value.kind == kind else Expression(kind, f"{kind}({{}})", (value,))

    def leaf(self, kind, scope, depth):
        if self.rng.random() < 0.2 or not scope.readable:
            return self.literal(kind)
        alike = [place for place in scope.readable if place[0] == kind]
        places = alike if alike and self.rng.random() < 0.7 else scope.readable
        return self.converted(self.place(places, scope, depth), kind)

    def choice(self, kind, scope, depth):
        a, b = (self.of(kind, scope, depth) for _ in range(2))
        if self.rng.random() < 0.25:
            text = f"lw.select({self.rng.choice(COMPARISONS).format('{0}', '{1}')}, {{0}}, {{1}})"
            return Expression(kind, text, (a, b))
        text = self.rng.choice(("({1} if {0} else {2})", "lw.select({}, {}, {})"))
        return Expression(kind, text, (self.condition(scope, depth), a, b))

    def call(self, scope, depth):
        result, name, parameters = self.rng.choice(scope.funcs)
        operands = tuple(self.of(given, scope, depth) for given in parameters)
        return Expression(result, f"{name}(n, s, {', '.join(['{}'] * len(operands))})", operands)

    def vector(self, kind, scope, depth):
        entries = "lw.Vector([" + ", ".join(["{}"] * self.length) + "])"
        swizzle = "".join(self.rng.choices("xyzw"[: self.length], k=self.length))
        scalar = scalar_of(kind)
        forms = [(entries, [scalar] * self.length), ("({} * {})", [kind, scalar])]
        forms += [("({}.outer_product({}) @ {})", [kind] * 3)] * (self.length == 2)
        forms += [("{}." + swizzle, [kind])] * (self.length <= 4)
        forms += [("{}.cross({})", [kind] * 2)] * (self.length == 3)
        text, kinds = self.rng.choice(forms)
        return Expression(kind, text, tuple(self.of(each, scope, depth) for each in kinds))

    def operation(self, kind, scope, depth):
        """Some operands have another type, so that promotion has a say in the result."""
        scalar = scalar_of(kind)
        texts = FLOAT_OPS if scalar in FLOATS else INTEGER_OPS * 2 + TAME
        text = self.rng.choice(texts + ([] if self.portable or scalar in FLOATS else EDGY))
        text = self.unfoldable(text)
        kinds = [kind] * text.count("{}")
        other = self.kind()
        if text in ARITHMETIC and (other in INTEGERS or scalar in FLOATS):
            kinds[self.rng.randrange(2)] = self.rng.choice((kind, kind, other))
        operands = tuple(self.of(each, scope, depth) for each in kinds)
        keeps_kind = text in INTEGER_OPS and len(set(kinds)) == 1
        return Expression(kind, text if keeps_kind else f"lw.cast({text}, {scalar})", operands)

    def of(self, kind, scope, depth):
        rng, choice = self.rng, self.rng.random()
        if kind == "u1":
            return self.condition(scope, max(depth - 1, 0))
        if depth <= 0 or choice < 0.15:
            return self.leaf(kind, scope, depth)
        if kind.startswith("v") and choice < 0.4:
            return self.vector(kind, scope, depth - 1)
        if choice < 0.22:
            other = "v" + kind if rng.random() < 2 * self.vector_share else self.kind()
            return self.converted(self.of(rng.choice((other, other, "u1")), scope, depth - 1), kind)
        if 0.4 <= choice < 0.5:
            return self.choice(kind, scope, depth - 1)
        if 0.5 <= choice < 0.6 and scope.funcs:
            return self.converted(self.call(scope, depth - 1), kind)
        if 0.6 <= choice < 0.66:
            return self.converted(self.index(scope, depth - 1), kind)
        return self.operation(kind, scope, depth - 1)
