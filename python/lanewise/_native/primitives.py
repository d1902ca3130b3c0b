"""The functions that the dialect itself provides, and that the library is built on.

They exist only at compile time, and take their arguments by position. Unless it says otherwise, an
array that one returns is computed only when, and where, something reads it.
"""

from __future__ import annotations

from typing import Any

from lanewise._native.registry import primitive

# ---- Values


@primitive
def type_of(value: Any, /) -> Any:
    """Return the class that the value has in Python."""


@primitive
def is_static(value: Any, /) -> Any:
    """Return whether it is known now, and holds no array."""


@primitive
def constant(value: Any, /) -> Any:
    """Return an integer or a tuple of them as constants. An argument's value joins the key."""


@primitive
def known(condition: Any, /) -> Any:
    """Return a condition as a constant, if a guard can keep it so, and otherwise as it is."""


@primitive
def settled(condition: Any, /) -> Any:
    """The same for one that decides a type: it is a constant whenever the arguments decide it."""


@primitive
def agree(a: Any, b: Any, /) -> Any:
    """Return the constant True if two integers can be taken to be equal, and False otherwise."""


@primitive
def index(value: Any, /) -> Any:
    """Return an integer as a Python int."""


@primitive
def greater_of(a: Any, b: Any, /) -> Any:
    """Return the greater of two integers, which is usually the first."""


@primitive
def weak(number: Any, /) -> Any:
    """Return a bool, int64, float64 or complex128 as a Python number."""


@primitive
def op(spelling: str, /, *numbers: Any) -> Any:
    """Apply an op of the IR, in the type of the first operand. ``make`` builds a complex number."""


@primitive
def select(condition: Any, a: Any, b: Any, /) -> Any:
    """Choose between two numbers of one type, with no branch."""


@primitive
def either(condition: Any, a: Any, b: Any, promoted: Any, /) -> Any:
    """Return `promoted`, which turns back into `a` or `b` if the function returns it."""


@primitive
def part(value: Any, which: int, /) -> Any:
    """Return the real (0) or imaginary (1) part of a complex number, or a view of an array's."""


@primitive
def convert(value: Any, dtype: Any, /) -> Any:
    """Return a number, or a copy of an array, in another type."""


# ---- New arrays


@primitive
def allocate(shape: Any, dtype: Any, order: Any = (), /) -> Any:
    """Return uninitialised memory, by default in C order. No extent may be negative."""


@primitive
def copy_as(value: Any, shape: Any, dtype: Any, order: Any = (), /) -> Any:
    """Return a copy that is broadcast and converted as an assignment would do it."""


@primitive
def count_up(length: Any, /) -> Any:
    """Return 0, 1, 2, ... as int64."""


@primitive
def elementwise(ufunc: Any, dtype: Any, shape: Any, /, *operands: Any) -> Any:
    """Apply a ufunc. The operands broadcast to `shape`, or to each other if that is None."""


@primitive
def gather(array: Any, indices: Any, /) -> Any:
    """Return ``array[indices]``, given an integer or an array of them for each axis."""


@primitive
def shape_of_indices(indices: Any, /) -> Any:
    """Return the shape that `gather` would give."""


@primitive
def selection(mask: Any, values: Any, /) -> Any:
    """Return ``values[mask]``, for two arrays of one shape that nothing else holds."""


@primitive
def packed(mask: Any, values: Any, /) -> Any:
    """Return ``values[mask]``, now, for two arrays of one axis and one length."""


@primitive
def reduce(combiner: str, array: Any, count: int, /) -> Any:
    """Combine the last `count` axes with an op of the IR, now. ``fma`` is a sum of products."""


# ---- Views


@primitive
def rearranged(array: Any, shape: Any, axes: Any, read_only: bool, /) -> Any:
    """Return a view in which each old axis follows the given new one, or stays at 0 for None."""


@primitive
def strides(array: Any, /) -> Any:
    """Put an array in memory, and return its strides, which count real scalars."""


@primitive
def order_of(*arrays: Any) -> Any:
    """Return the axes of arrays of one rank, outermost first, as NumPy's order "K" has them."""


@primitive
def restride(array: Any, shape: Any, strides: Any, /) -> Any:
    """Return another view of the memory that starts at the array's first element."""


@primitive
def rebind(array: Any, view: Any, /) -> Any:
    """Make every name for `array` mean `view`."""


# ---- How an array is to be computed


@primitive
def is_in_memory(array: Any, /) -> Any:
    """Return whether it has been computed."""


@primitive
def may_overlap(a: Any, b: Any, /) -> Any:
    """Return whether two arrays might share memory."""


@primitive
def overlaps_itself(array: Any, /) -> Any:
    """Return whether two of its indices might name one element."""


@primitive
def same_elements(a: Any, b: Any, /) -> Any:
    """Return whether two arrays are known to be equal."""


@primitive
def selection_parts(value: Any, /) -> Any:
    """Return the mask and the values of a `selection` that is not yet packed, or None."""


@primitive
def factors(array: Any, /) -> Any:
    """Return the number and the array that it is yet to be the product of, or None."""


@primitive
def uncopied(array: Any, /) -> Any:
    """Return what it is yet to be copied from, to be read at once; or else the array itself."""


@primitive
def remark(text: str, /) -> Any:
    """Add a line to the function's report."""


# ---- Writing


@primitive
def assign(target: Any, value: Any, /) -> Any:
    """Do ``target[...] = value``."""


@primitive
def add_at(target: Any, indices: Any, number: Any, /) -> Any:
    """Add to one element, in a way that lets the iterations of a loop go in any order."""


@primitive
def multiply_matrices(target: Any, left: Any, right: Any, /) -> Any:
    """Put the product of two matrices, which are known to fit, in a new one."""


@primitive
def factorize(spelling: str, target: Any, matrix: Any, /) -> Any:
    """Run the IR's ``cholesky`` or ``solve`` on a new `target`, and return whether it succeeded."""


@primitive
def write_words(text: str, /, *words: Any) -> Any:
    """Print a text, in which each ``%u`` stands for one of the words."""
