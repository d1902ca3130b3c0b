"""Programs that pass each limit of docs/guarantees.md, and what their refusals must say.

Each defines `run`, which takes an array of 40 floats.
"""

import textwrap
from typing import NamedTuple


class Excess(NamedTuple):
    source: str
    cause: str
    is_quick: bool = True


def kernel(body, before=""):
    lines = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    return f"{textwrap.dedent(before)}\n@lw.kernel\ndef run(x: lw.types.ndarray()):\n{lines}\n"


def doubling(leaf):
    return f"""
        @lw.func
        def tower(x: lw.template(), height: lw.template()):
            if lw.static(height == 0):
                {leaf}
            else:
                tower(x, height - 1)
                tower(x, height - 1)
    """


DESCENT = """
    @lw.func
    def descend(x: lw.template(), depth: lw.template()):
        if lw.static(depth > 0):
            for j in range(int(x[0])):
                if x[j] > 0:
                    descend(x, depth - 1)
        else:
            x[1] += 1
"""

GRADIENT = """
forward = run
def run(x):
    forward.grad(lw.ndarray(float, 4, needs_grad=True))
"""

NATIVE_TOWER = (
    "def level0(x):\n    return x * 2\n"
    + "".join(f"def level{k + 1}(x):\n    return level{k}(level{k}(x))\n" for k in range(40))
    + "run = lw.native(level40)\n"
)

TOO_MANY_OPS = "too large: over 1000000 operations"
TOO_LARGE_INLINED = "too large: over 3000000 operations"
TOO_MANY_COMPONENTS = "0 to 65536 components"

EXCESSES = {
    "a long static loop": Excess(
        kernel("for i in lw.static(range(10**9)):\n    x[0] += i"), TOO_MANY_OPS, False
    ),
    "an empty static loop": Excess(
        kernel("for i in lw.static(range(10**12)):\n    pass"), "over 2000000 iterations", False
    ),
    "a static loop that only computes constants": Excess(
        kernel("for i in lw.static(range(10**9)):\n" + "    lw.static_assert(i + 1 > 0)\n" * 20),
        "over 3000000 expressions",
        False,
    ),
    "a comprehension": Excess(
        kernel("a = [i for i in range(10**10)]"), "over 2000000 iterations", False
    ),
    "a product of large matrices": Excess(
        kernel("a = lw.Matrix.zero(float, 256, 256) + x[0]\nx[0] = (a @ a)[0, 0]"),
        TOO_MANY_OPS,
        False,
    ),
    "native helpers that double": Excess(NATIVE_TOWER, "over 100000 expressions", False),
    "parallel loops that double": Excess(
        kernel("tower(x, 40)", doubling("for i in x: x[i] += 1")), TOO_LARGE_INLINED
    ),
    "a gradient that doubles": Excess(
        kernel("for i in x:\n    tower(x, 40)", doubling("x[0] += x[1] * x[2]")) + GRADIENT,
        TOO_LARGE_INLINED,
    ),
    "arithmetic on long vectors": Excess(
        kernel("a = lw.Vector.zero(float, 65536)\n" + "a = lw.sin(a) + x[0]\n" * 40),
        TOO_LARGE_INLINED,
    ),
    "deep inlining": Excess(kernel("descend(x, 10**6)", DESCENT), "more than 200 calls deep"),
    "breaks in a static loop": Excess(
        kernel("for i in lw.static(range(10000)):\n    if x[0] > i:\n        break\n    x[0] += 1"),
        "more than 1000 levels deep",
    ),
    "a long chain of conditions": Excess(
        kernel("x[0] = " + " and ".join(f"x[1] != {k}" for k in range(20000))), "nests"
    ),
    "a large local array": Excess(kernel("a = lw.Vector.zero(float, 10**9)"), TOO_MANY_COMPONENTS),
    "a vector from a long list": Excess(
        kernel("a = lw.Vector([0.0] * 10**7)"), TOO_MANY_COMPONENTS, False
    ),
    "a large element": Excess(
        kernel("for i in wide:\n    wide[i] += 1", "wide = lw.Vector.field(10**6, float, 2)"),
        TOO_MANY_COMPONENTS,
    ),
}
