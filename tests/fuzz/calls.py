"""The arguments of a generated kernel, and what a call leaves in them.

Nothing here imports Lanewise, since a peer's Python runs it too.
"""

import itertools
import linecache

import numpy as np

from fuzz.expressions import FLOATS
from fuzz.programs import element_type

# Tails alone; and enough for whole groups of interleaved lanes, as far as a program's work allows.
SMALL_SIZES = (1, 2, 3, 8, 9, 16)
LARGE_SIZES = {0: (70,), 1: (40, 67, 100, 133), 2: (21, 33, 36, 40, 67), 3: (17, 20)}
MARGIN = 4  # Of elements on each side of a view, which a stray access would touch.
NUMBERS = itertools.count()


def numpy_type(kind):
    if kind == "bf16":
        import ml_dtypes

        return ml_dtypes.bfloat16
    return np.dtype("bool" if kind == "u1" else f"{kind[0]}{int(kind[1:]) // 8}")


def random_numbers(rng, kind, shape, are_whole=False):
    dtype = numpy_type(kind)
    small = rng.integers(-4, 24, shape)
    if kind == "u1":
        return small < 10
    if kind in FLOATS:
        odd = rng.choice([0, -0.0, 1, np.inf, -np.inf, np.nan], shape)
        reals = np.where(rng.random(shape) < 0.03, odd, rng.normal(0, 8, shape))
        return (small if are_whole else reals).astype(dtype)
    large = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return np.where(rng.random(shape) < 0.1, large, small.astype(dtype))


class Call:
    """One set of arguments. A program's calls differ in size and values, but share their code."""

    def __init__(self, program, number, n):
        self.program, self.n = program, n
        rng = np.random.default_rng([program.seed, number])
        layouts = np.random.default_rng(program.seed)
        self.s = int(rng.integers(-2, 6))
        self.memory, self.layouts = {}, {}
        for array in program.arrays:
            element = {"scalar": (), "matrix": (2, program.length)}
            element = element.get(array.element, (program.length,))
            choose = self.field_layout if program.are_fields else self.view_layout
            extents, self.layouts[array.name] = choose(array, layouts)
            values = random_numbers(rng, array.kind, extents + element, array.is_counter)
            self.memory[array.name] = values
        if program.overlap is not None:
            del self.memory["y"]
            self.layouts["y"] = self.layouts["x"]

    def __str__(self):
        sharing = "" if self.program.overlap is None else f", y at x{self.program.overlap:+}"
        odd = {name: layout for name, layout in self.layouts.items() if layout}
        return f"n={self.n}, s={self.s}{sharing}, layouts {odd}"

    def field_layout(self, array, rng):
        options = {"order": "ji"} if array.rank == 2 and rng.random() < 0.3 else {}
        if rng.random() < 0.15 and not self.program.is_portable:
            options["offset"] = (int(rng.choice([-2, 1])),) * array.rank
        if rng.random() < 0.3 and array.element in ("vector", "matrix"):
            options["soa"] = True
        return (self.n,) * array.rank, options

    def view_layout(self, array, rng):
        if self.program.is_portable:
            return (self.n,) * array.rank, None
        step = int(rng.choice([1, 1, 1, 1, 2, -1]))
        options = {"step": step} if step != 1 else {}
        if array.rank == 2 and rng.random() < 0.3:
            options["transposed"] = True
        margin = 2 * MARGIN * abs(step)
        return (self.n * abs(step) + margin,) * array.rank, options

    def view(self, array, memory):
        layout, is_y = self.layouts[array.name], array.name not in memory
        whole = memory["x" if is_y else array.name]
        if layout is None:
            return whole
        start = MARGIN + (self.program.overlap if is_y else 0)
        steps, cut = slice(None, None, layout.get("step", 1)), slice(start, start + self.n)
        view = whole[(steps,) * array.rank][(cut,) * array.rank]
        return view.swapaxes(0, 1) if "transposed" in layout else view

    def field(self, array, names):
        lw, options = names["lw"], dict(self.layouts[array.name])
        values, dtype = self.memory[array.name], names[element_type(array)]
        options["shape"] = values.shape[: array.rank]
        if options.pop("soa", False):
            options["layout"] = lw.Layout.SOA
        if array.element == "struct":
            options.pop("order", None)
            numbers = np.arange(self.n**array.rank, dtype=np.int32).reshape(options["shape"])
            values = {"p": numbers % 23 - 3, "q": values}
        field = lw.field(dtype, **options) if array.element == "scalar" else dtype.field(**options)
        field.from_numpy(values)
        return field

    def run(self, names):
        """Return the kernel's result and all memory after it, gaps and margins included."""
        arrays = self.program.arrays
        if not self.program.are_fields:
            memory = {name: values.copy() for name, values in self.memory.items()}
            views = [self.view(array, memory) for array in arrays]
            return {"result": names["kernel"](self.n, self.s, *views)} | memory
        fields = {array.name: self.field(array, names) for array in arrays}
        outcome = {"result": names["kernel"](self.n, self.s, *fields.values())}
        for name, field in fields.items():
            values = field.to_numpy()
            members = values if isinstance(values, dict) else {"": values}
            outcome |= {name + (key and f".{key}"): part for key, part in members.items()}
        return outcome


def calls_of(program):
    """A field's size is part of the code, so only arrays have two."""
    rng = np.random.default_rng([program.seed, 99])
    small, large = (int(rng.choice(sizes)) for sizes in (SMALL_SIZES, LARGE_SIZES[program.degree]))
    sizes = [rng.choice([small, large, large])] if program.are_fields else [large, max(small, 2)]
    return [Call(program, number, int(n)) for number, n in enumerate(sizes)]


def define(source):
    """Run a program's text, and return its names."""
    name = f"<program {next(NUMBERS) % 100}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    names = {"__name__": "generated"}
    exec(compile(source, name, "exec"), names)
    return names


def difference(actual, expected):
    """Say where two outcomes differ, if they do. One NaN is as good as another."""
    for name, wanted in expected.items():
        got, wanted = np.asarray(actual[name]), np.asarray(wanted)
        if got.tobytes() == wanted.tobytes():
            continue
        same = got == wanted
        if wanted.dtype.kind not in "biu":
            same = same & (np.signbit(got) == np.signbit(wanted)) | np.isnan(got) & np.isnan(wanted)
        if not same.all():
            where = tuple(np.argwhere(~same)[0].tolist())
            return f"{name}{list(where)} is {got[where]}, not {wanted[where]}"
    return None
