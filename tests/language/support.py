"""Inputs and independent oracles that the language tests share."""

import inspect
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw

Array = lw.types.ndarray()
Template = lw.template()

# Around every number of lanes that a loop may run at once, and enough for several threads.
TRIP_COUNTS = (0, 1, *(w + d for w in (4, 8, 16, 32, 64) for d in (-1, 0, 1)), 2053)
# Fills several vectors of any width and leaves a tail.
N = 83
UNTOUCHED = -77

INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float32", "float64")


def integers(shape, low=0, high=20, *, dtype="int32", seed=0):
    """Return repeatable whole numbers in [low, high), on which float arithmetic is exact too."""
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


def reals(shape, low=-1.0, high=1.0, *, dtype="float32", seed=0):
    """Return repeatable uniform samples of [low, high)."""
    return np.random.default_rng(seed).uniform(low, high, shape).astype(dtype)


def any_bits(shape, dtype, *, seed=0):
    """Return repeatable samples of the whole range of an integer type."""
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def blank(shape, dtype="int32"):
    """Return an output array in which a missing or stray store shows."""
    return np.full(shape, UNTOUCHED).astype(dtype)


def wrap(value, dtype):
    """Return a Python integer reduced into the range of an integer type."""
    limits = np.iinfo(dtype)
    return (int(value) - limits.min) % (1 << limits.bits) + limits.min


def field_of(values, **options):
    """Return a scalar field that holds a copy of a NumPy array."""
    field = lw.field(getattr(lw, values.dtype.name), shape=values.shape, **options)
    field.from_numpy(values)
    return field


def assert_columns(out, expected):
    """Compare each `out[:, k]` with the k-th value of a dict, whose keys name the cases."""
    assert out.shape[1] == len(expected)
    for k, (name, column) in enumerate(expected.items()):
        assert_array_equal(out[:, k], column, err_msg=name)


def assert_results(func, argument, expected):
    """Compare the list of scalars, vectors and matrices that a func makes of a runtime integer."""
    expected = [np.array(values, np.float64) for values in expected]
    shapes = [values.shape for values in expected]
    indices = [list(np.ndindex(shape)) for shape in shapes]

    @lw.kernel
    def kernel(n: int, out: Array):
        results = func(n)
        lw.static_assert(len(results) == len(shapes))
        for k in lw.static(range(len(shapes))):
            if lw.static(shapes[k] == ()):
                out[k, 0] = results[k]
            else:
                lw.static_assert(lw.static(results[k].get_shape() == shapes[k]), "wrong shape")
                for flat, index in lw.static(enumerate(indices[k])):
                    out[k, flat] = results[k][index]

    out = blank((len(expected), max(values.size for values in expected)), "float64")
    kernel(argument, out)
    for k, values in enumerate(expected):
        assert_allclose(out[k, : values.size], values.ravel(), 1e-5, 1e-6, err_msg=f"case {k}")


def names_line(warning, statement, path):
    """Tell whether a warning points at a line of a file that holds just this statement."""
    lines = Path(path).read_text().splitlines()
    text = f"{warning.filename}:{warning.lineno}: {warning.message}"
    numbers = [k for k, line in enumerate(lines, 1) if line.strip() == statement]
    return any(f"{Path(path).name}:{k}:" in text for k in numbers)


class Twin:
    """A function that runs both as a kernel and as plain Python, which must agree exactly.

    Each side gets its own copy of the arrays. A function among the arguments reaches the kernel
    as an `lw.func`.
    """

    def __init__(self, function):
        self.function = function
        self.kernel = lw.kernel(function)
        self.funcs = {}

    def check(self, *args):
        def copies():
            return [a.copy() if isinstance(a, np.ndarray) else a for a in args]

        expected, actual = copies(), [self._as_func(a) for a in copies()]
        with np.errstate(over="ignore"):
            result = self.function(*expected)
        scalars = [a for a in args if isinstance(a, int)]
        assert self.kernel(*actual) == result, f"called with {scalars}"
        for k, (ours, pythons) in enumerate(zip(actual, expected, strict=True)):
            if isinstance(ours, np.ndarray):
                assert_array_equal(ours, pythons, err_msg=f"argument {k}, called with {scalars}")

    def sweep(self, *extra, counts=TRIP_COUNTS, dtype="int32", columns=()):
        """Check `function(n, x, out, *extra)` for each count, on arrays that go on past `n`."""
        for n in counts:
            size = n + 70
            x = integers(size, dtype=dtype, seed=n)
            self.check(n, x, blank((size, *np.atleast_1d(columns).astype(int)), dtype), *extra)

    def _as_func(self, argument):
        if not inspect.isfunction(argument):
            return argument
        if argument not in self.funcs:
            self.funcs[argument] = lw.func(argument)
        return self.funcs[argument]
