"""Mistakes in a kernel: the class of the error, its place, and the way forward."""

import re
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw

from .support import Array

PROGRAM = """\
grid = lw.field(lw.f32, shape=(4, 4))
@lw.func
def add(a, b):
    return a + b
@lw.func
def flat(p: lw.math.vec2):
    return p
@lw.kernel
def other():
    pass
@lw.kernel
def kernel(n: int, x: float, cells: lw.types.ndarray(), v: lw.math.vec3, m: lw.math.mat2):
"""
ANY = lw.LanewiseCompilationError
SYNTAX, NAME = lw.LanewiseSyntaxError, lw.LanewiseNameError
TYPE, INDEX = lw.LanewiseTypeError, lw.LanewiseIndexError

# Each case is a class, a body whose faulty line ends in `#`, and a pattern for the cause.
STATEMENTS = {
    "try": (SYNTAX, "try: #\n    pass\nfinally:\n    pass", "try"),
    "raise": (SYNTAX, "raise ValueError #", "raise"),
    "del": (SYNTAX, "a = 1\ndel a #", "del"),
    "import": (SYNTAX, "import math #", "import"),
    "global": (SYNTAX, "global grid #", "global"),
    "lambda": (SYNTAX, "f = lambda: 1 #", "lambda"),
    "yield": (SYNTAX, "yield n #", "yield|generator"),
    "def": (SYNTAX, "def inner(): pass #", "def|function"),
    "class": (SYNTAX, "class Inner: pass #", "class"),
    "set": (SYNTAX, "a = {1, 2} #", "set"),
    "with": (SYNTAX, "with n: pass #", "with"),
    "for else": (SYNTAX, "for i in range(n): pass #\nelse: pass #", "else"),
    "while else": (SYNTAX, "while n < 0: pass #\nelse: pass #", "else"),
    "runtime in": (SYNTAX, "a = n in (1, 2) #", "static"),
    "assigned parameter": (SYNTAX, "n = 1 #", "parameter|argument"),
    "updated parameter": (SYNTAX, "x += 1 #", "parameter|argument"),
    "assigned index": (SYNTAX, "for i in range(n):\n    i = 2 #", "loop"),
    "shadowing index": (SYNTAX, "i = 0\nfor i in range(n): pass #", "already|shadow"),
    "parallel break": (SYNTAX, "for i in range(n):\n    break #", "parallel"),
    "parallel return": (SYNTAX, "for i in range(n):\n    return #", "return"),
    "unannotated return": (SYNTAX, "return n #", "annotat"),
    "unpacking count": (SYNTAX, "a, b = v #", "unpack|values"),
    "ndrange variables": (SYNTAX, "for i in lw.ndrange(n, n): pass #", "2"),
    "struct-for variables": (ANY, "for i, j, k in grid: pass #", "2"),
    "zero step": (ANY, "for i in range(0, n, 0): pass #", "step"),
    "missing func argument": (SYNTAX, "a = add(1) #", "missing|argument"),
    "extra func argument": (SYNTAX, "a = add(1, 2, 3) #", "argument"),
    "kernel in a kernel": (SYNTAX, "other() #", "kernel"),
}
NAMES = {
    "unknown": (NAME, "a = nowhere + 1 #", "nowhere"),
    "after if": (NAME, "if n:\n    inner = 1\nelse:\n    inner = 2\na = inner #", "inner"),
    "after static if": (NAME, "if lw.static(True):\n    inner = 1\na = inner #", "inner"),
    "after loop": (NAME, "for index in range(n): pass\na = index #", "index"),
    "after static loop": (
        NAME,
        "for k in lw.static(range(2)):\n    inner = k\na = inner #",
        "inner",
    ),
    "update before assignment": (NAME, "total += 1 #", "total"),
}
TYPES = {
    "float index": (TYPE, "cells[x] = 1 #", "integer"),
    "float bitwise": (TYPE, "a = x & 1 #", "integer|f32"),
    "float invert": (TYPE, "a = ~x #", "integer|f32"),
    "float shift": (TYPE, "a = x << 1 #", "integer|f32"),
    "float atomic or": (TYPE, "lw.atomic_or(grid[0, 0], 1) #", "integer|f32"),
    "large literal": (TYPE, "a = n + 2**40 #", "1099511627776"),
    "large typed literal": (TYPE, "a = lw.u8(256) #", "256"),
    "bit cast width": (ANY, "a = lw.bit_cast(x, lw.i64) #", "width|size|bits"),
    "negative power": (ANY, "a = n**-1 #", "negative"),
    "vector condition": (ANY, "if v: pass #", "vector|scalar"),
    "vector ternary": (ANY, "a = 1 if v > 0 else 2 #", "vector|scalar|select"),
    "shape mismatch": (ANY, "a = v + v.xy #", "shape|3"),
    "no broadcast": (ANY, "a = m + v.xy #", "shape|2"),
    "matmul mismatch": (ANY, "a = m @ v #", "shape|3"),
    "reshaping assignment": (ANY, "a = 1.0\na = v #", "shape|vector|assign"),
    "vector into a scalar cell": (ANY, "grid[0, 0] = v #", "shape|vector|assign"),
    "ragged matrix": (ANY, "a = lw.Matrix([[1, 2], [3]]) #", "row|length"),
    "too few pieces": (ANY, "a = lw.math.vec4(v.xy, 1) #", "4"),
    "func argument shape": (ANY, "a = flat(v) #", "2"),
    "large determinant": (ANY, "a = lw.Matrix.identity(float, 5).determinant() #", "4|5"),
    "atomic on a value": (ANY, "lw.atomic_add(n + 1, 1) #", "atomic|assign"),
    "runtime static": (ANY, "if lw.static(n > 0): pass #", "compile.time|static"),
    "assigned number is runtime": (ANY, "k = 3\nif lw.static(k): pass #", "compile.time|static"),
    "runtime extent": (ANY, "a = lw.static(cells.shape[0]) #", "compile.time|static"),
    "runtime list index": (ANY, "a = [x, x][n] #", "compile.time|static|constant"),
    "runtime slice": (ANY, "a = v[n:] #", "compile.time|static|constant"),
    "static assert": (ANY, "lw.static_assert(v.n == 2, 'needs a ' + 'plane') #", "needs a plane"),
    "unknown attribute": (ANY, "a = v.size_of #", "size_of"),
    "swizzle past the end": (ANY, "a = v.xw #", r"\bx?w\b"),
    "mixed swizzle": (ANY, "a = v.xg #", "xg"),
}
INDICES = {
    "too few": (INDEX, "a = grid[n] #", "2"),
    "too many": (INDEX, "a = cells[n, n] #", "2"),
    "component": (ANY, "a = v[3] #", "3"),
    "negative component": (ANY, "a = v[-1] #", "-1|negative"),
}
CASES = {**STATEMENTS, **NAMES, **TYPES, **INDICES}


def error_of(load, body, kind):
    """Return the message that a body gives, and the number and text of its marked lines."""
    lines = PROGRAM.splitlines() + [f"    {line}" for line in body.splitlines()]
    program = load("\n".join(line.removesuffix(" #") for line in lines))
    with pytest.raises(kind) as caught:
        program.kernel(1, 1.0, np.zeros(4, np.float32), [1, 2, 3], lw.Matrix([[1, 2], [3, 4]]))
    marked = {k: line[:-2].strip() for k, line in enumerate(lines, 2) if line.endswith(" #")}
    return str(caught.value), marked


def excerpts(message):
    """Return the file name, line, column, source and underlined source of each place shown."""
    pattern = r"([\w.]+\.py):(\d+):(\d+)\b.*\n(.*)\n( *)(\^~*)"
    return [
        (name, int(line), int(column), source.strip(), source[len(gap) : len(gap) + len(caret)])
        for name, line, column, source, gap, caret in re.findall(pattern, message)
    ]


@pytest.mark.parametrize(("kind", "body", "cause"), CASES.values(), ids=CASES)
def test_class_place_and_cause(frontend, load, kind, body, cause):
    message, marked = error_of(load, body, kind)
    places = [(name, line, source) for name, line, _, source, _ in excerpts(message)]
    assert any(("program.py", *place) in places for place in marked.items()), message
    prose = re.sub(r"\S+\.py:\d+:\d+|.*\n *\^~*", "", message)
    assert re.search(cause, prose, re.IGNORECASE), message


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("cells[n / 2] = 1", "//"),
        ("for i in range(n):\n    break", "serialize"),
        ("if v > 0: pass", "any|all"),
        ("a = n + 2**40", "i64"),
        ("length = 1\na = lenght", "length"),
        ("if n:\n    inner = 1\na = inner", "before|outside"),
        ("n = 1", "copy|local"),
    ],
)
def test_help_offers_a_way_forward(frontend, load, body, advice):
    message, _ = error_of(load, body, ANY)
    assert re.search(rf"^\s*help: .*({advice})", message, re.MULTILINE), message


def test_caret_underlines_the_culprit(frontend, load):
    for prefix in ("", "é = 1; "):
        message, marked = error_of(load, f"{prefix}cells[0] = cells[n / 2] #", TYPE)
        ((line, source),) = marked.items()
        assert excerpts(message) == [("program.py", line, 22 + len(prefix), source, "n / 2")]


def test_each_func_in_the_chain_is_shown(frontend):
    @lw.func
    def inner(x: Array, i):
        return x[i / 2]

    @lw.func
    def outer(x: Array, i):
        return 1 + inner(x, i)

    @lw.kernel
    def kernel(x: Array):
        for i in x:
            x[i] = outer(x, i)

    with pytest.raises(TYPE) as caught:
        kernel(np.zeros(4, np.float32))
    shown, lines = excerpts(str(caught.value)), Path(__file__).read_text("utf-8").splitlines()
    assert len(shown) == 3
    for name, line, column, source, underlined in shown:
        assert (name, source) == (Path(__file__).name, lines[line - 1].strip())
        assert lines[line - 1][column - 1 :].startswith(underlined)
    assert {place[-1][:5] for place in shown} == {"i / 2", "inner", "outer"}


def test_error_in_a_library_function_shows_the_users_line(frontend, load):
    message, marked = error_of(load, "a = lw.math.cross(v, v.xy) #", ANY)
    assert set(marked.items()) <= {(line, source) for _, line, _, source, _ in excerpts(message)}


def test_failed_compilation_is_repeatable_and_harmless(frontend):
    @lw.kernel
    def kernel(size: lw.template()) -> int:
        total = 0
        for i in range(3):
            lw.static_assert(size > 0)
            total += i * size
        return total

    for _ in range(2):
        with pytest.raises(ANY):
            kernel(0)
        assert kernel(2) == 6


def test_endless_recursion_is_an_error(frontend):
    @lw.func
    def countdown(n):
        return countdown(n - 1) if n > 0 else 0

    @lw.func
    def climb(depth: lw.template()):
        return climb(depth + 1)

    @lw.kernel
    def kernel(f: lw.template()) -> int:
        return f(3)

    for f in (countdown, climb):
        with pytest.raises(ANY, match=r"(?i)recurs"):
            kernel(f)


def test_func_that_may_end_without_its_value(frontend):
    @lw.func
    def sometimes(n):
        if n > 0:
            return n

    @lw.kernel
    def kernel(n: int) -> int:
        return sometimes(n)

    with pytest.raises(ANY, match="return"):
        kernel(1)


def test_class_hierarchy():
    bases = {
        SYNTAX: (ANY, SyntaxError),
        NAME: (ANY, NameError),
        TYPE: (ANY, TypeError),
        INDEX: (ANY, IndexError),
        lw.LanewiseRuntimeError: (RuntimeError,),
        lw.LanewiseAssertionError: (lw.LanewiseRuntimeError, AssertionError),
        lw.LanewiseRuntimeTypeError: (lw.LanewiseRuntimeError, TypeError),
        lw.OutOfBoundsWarning: (Warning,),
    }
    for kind, expected in bases.items():
        assert set(expected) <= set(kind.__mro__), kind
