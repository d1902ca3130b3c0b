"""Python's built-in functions."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from lanewise._native import registry
from lanewise._native.core.creation import is_python_number, operand_type, promote
from lanewise._native.core.protocols import Counted, counted, counted_range, is_counted
from lanewise._native.primitives import (
    convert,
    either,
    index,
    is_static,
    op,
    select,
    settled,
    type_of,
    weak,
)
from lanewise._native.registry import implements, static

registry.FOLDED.update((str, repr, sorted, set, frozenset, getattr, hasattr, callable, ord, chr))
static(slice)
static(issubclass)
static(dict)


@static
def _python(function: Any, *arguments: Any) -> Any:
    """Call one of Python's own functions on containers, whatever they hold."""
    result = function(*arguments)
    return list(result) if function in (zip, enumerate, reversed) else result


@implements(type)
def type_(value: Any) -> Any:
    return type_of(value)


@implements(isinstance, folds=True)
def isinstance_(value: Any, classes: Any) -> Any:
    return issubclass(type_of(value), classes)


@implements(len, folds=True)
def len_(items: Any) -> Any:
    if isinstance(items, Counted):
        return max(items.end - items.begin, 0)
    if not isinstance(items, np.ndarray):
        return _python(len, items)
    if items.ndim == 0:
        raise TypeError("len() of unsized object")
    return items.size if items.ndim == 1 else items.shape[0]


@implements(tuple, folds=True)
def tuple_(items: Any = ()) -> Any:
    return (*items,)


@implements(list)
def list_(items: Any = ()) -> Any:
    return [*items]


@implements(range, folds=True)
def range_(start: Any, stop: Any = None, step: Any = 1) -> Any:
    if stop is None:
        start, stop = 0, start
    return counted_range(index(start), index(stop), index(step))


def _item_at(sequence: Any, k: Any) -> Any:
    return sequence.item(sequence.data, sequence.begin + k)


def _numbered(data: Any, k: Any) -> Any:
    return data[1] + k, _item_at(data[0], k)


def _together(sequences: Any, k: Any) -> Any:
    return tuple([_item_at(sequence, k) for sequence in sequences])


def _from_the_end(sequence: Any, k: Any) -> Any:
    return sequence.item(sequence.data, sequence.end - 1 - k)


@implements(enumerate)
def enumerate_(iterable: Any, start: Any = 0) -> Any:
    if not is_counted(iterable):
        return [(start + k, item) for k, item in _python(enumerate, iterable)]
    sequence = counted(iterable)
    return Counted(0, sequence.end - sequence.begin, _numbered, (sequence, start))


@implements(zip)
def zip_(*iterables: Any, strict: Any = False) -> Any:
    if strict:
        for other in iterables:
            if len(other) != len(iterables[0]):
                raise ValueError("zip() arguments have different lengths")
    if True not in [is_counted(items) for items in iterables]:
        return _python(zip, *iterables)
    sequences = [counted(items) for items in iterables]
    return Counted(0, min([item.end - item.begin for item in sequences]), _together, sequences)


def _applied(data: Any, k: Any) -> Any:
    return data[0](*_item_at(data[1], k))


@implements(map)
def map_(function: Any, *iterables: Any) -> Any:
    rows = zip_(*iterables)
    if not is_counted(rows):
        return [function(*row) for row in rows]
    return Counted(0, rows.end, _applied, (function, rows))


def _array_of(items: Any, dtype: Any = None) -> Any:
    is_empty = settled(len(items) == 0)
    if is_static(is_empty) and is_empty:
        return np.zeros(0, dtype)
    if is_empty:
        raise ValueError("an empty comprehension has no dtype in a native function; use np.empty")
    first = np.array(_item_at(items, 0), dtype)
    result = np.empty((len(items), *first.shape), first.dtype)
    result[0] = first
    for k in range(1, len(items)):
        item = _item_at(items, k)
        if np.shape(item) != first.shape:
            raise ValueError("setting an array element with a sequence of an inhomogeneous shape")
        result[k] = item
    return result


def consume(
    callee: Any, is_lazy: Any, function: Any, items: Any, /, *rest: Any, **keywords: Any
) -> Any:
    """Stand in for ``callee(function(item) for item in items)``, with a loop if one will do."""
    if is_counted(items):
        if callee in (sum, min, max) or (is_lazy and callee in (any, all)):
            return callee(map_(function, items), *rest, **keywords)
        if callee in (np.array, np.asarray) and list(keywords) in ([], ["dtype"]):
            return _array_of(map_(function, items), *rest, **keywords)
    return callee([function(item) for item in items], *rest, **keywords)


@implements(reversed)
def reversed_(sequence: Any) -> Any:
    if isinstance(sequence, range):
        return sequence[::-1]
    if not is_counted(sequence):
        return _python(reversed, sequence)
    sequence = counted(sequence)
    return Counted(0, sequence.end - sequence.begin, _from_the_end, sequence)


@implements(sum)
def sum_(iterable: Any, start: Any = 0) -> Any:
    if is_counted(iterable) and (type_of(iterable) is not np.ndarray or iterable.ndim > 1):
        if settled(len(iterable) == 0):
            return start
        first, iterable = _first_and_rest(iterable)
        start = start + first  # The items may be arrays, which no loop could join with a number.
    for item in iterable:
        start = start + item
    return start


@implements(any, folds=True)
def any_(iterable: Any) -> Any:
    for item in iterable:
        if item:
            return True
    return False


@implements(all, folds=True)
def all_(iterable: Any) -> Any:
    for item in iterable:
        if not item:
            return False
    return True


def _type_for_both(spelling: Any, a: Any, b: Any) -> Any:
    """Return a type that holds the lesser, or the greater, of two numbers."""
    dtype = promote(operand_type(a), operand_type(b))
    if a.dtype.kind not in "iu" or b.dtype.kind not in "iu":
        return dtype
    if dtype.kind in "iu" and all(_fits(item, dtype) for item in (a, b)):
        return dtype
    return np.dtype(np.uint64 if spelling == "max" and np.uint64 in (a.dtype, b.dtype) else int)


def _fits(number: Any, dtype: Any) -> Any:
    if is_static(number):
        return np.iinfo(dtype).min <= int(number) <= np.iinfo(dtype).max
    return np.can_cast(number.dtype, dtype)


def _extreme_of_two(spelling: Any, a: Any, b: Any) -> Any:
    a, b = _scalar(a), _scalar(b)
    if type(a) is type(b) and a.dtype.kind in "iu":
        return weak(op(spelling, a, b)) if is_python_number(a) else op(spelling, a, b)
    takes_b = b > a if spelling == "max" else b < a
    if type(a) is type(b):
        return select(takes_b, b, a)
    takes_b = settled(takes_b)
    if is_static(takes_b):
        return b if takes_b else a
    dtype = _type_for_both(spelling, a, b)
    first, second = convert(convert(a, a.dtype), dtype), convert(convert(b, b.dtype), dtype)
    if dtype.kind in "iu" and _fits(a, dtype) and _fits(b, dtype):
        result = op(spelling, first, second)
    else:
        result = select(takes_b, second, first)
    is_weak = is_python_number(a) and is_python_number(b)
    return either(takes_b, b, a, weak(result) if is_weak else result)


def _first_and_rest(items: Any) -> Any:
    if not is_counted(items):
        first, *rest = items
        return first, rest
    items = counted(items)
    return _item_at(items, 0), Counted(items.begin + 1, items.end, items.item, items.data)


def _extreme(spelling: Any, arguments: Any, key: Any, default: Any) -> Any:
    items = arguments[0] if len(arguments) == 1 else arguments
    if default is not ... and settled(len(items) == 0):
        return default
    if len(items) == 0:
        raise ValueError(f"{spelling}() of an empty sequence")
    result, rest = _first_and_rest(items)
    if key is None:
        for item in rest:
            result = _extreme_of_two(spelling, result, item)
        return result
    best = key(result)
    for item in rest:
        own = key(item)
        if own > best if spelling == "max" else own < best:
            result, best = item, own
    return result


@implements(min, folds=True)
def min_(*arguments: Any, key: Any = None, default: Any = ...) -> Any:
    return _extreme("min", arguments, key, default)


@implements(max, folds=True)
def max_(*arguments: Any, key: Any = None, default: Any = ...) -> Any:
    return _extreme("max", arguments, key, default)


def _scalar(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    if value.ndim != 0:
        raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
    return value[()]


def _real(value: Any) -> Any:
    if type(value) is complex:
        raise TypeError("expected a real number, not 'complex'")
    return _scalar(value)


@implements(bool, folds=True)
def bool_(value: Any = False) -> Any:
    return not (not value)


@implements(int, folds=True)
def int_(value: Any = 0) -> Any:
    value = _real(value)
    return weak(convert(value if value.dtype.kind in "biu" else float(value), int))


@implements(float, folds=True)
def float_(value: Any = 0.0) -> Any:
    return weak(convert(_real(value), float))


@implements(complex, folds=True)
def complex_(real: Any = 0, imag: Any = 0) -> Any:
    if real.dtype.kind == "c" or imag.dtype.kind == "c":
        first, second = convert(_scalar(real), complex), convert(_scalar(imag), complex)
        return weak(op("make", first.real - second.imag, first.imag + second.real))
    return weak(op("make", convert(_scalar(real), float), _scalar(imag)))


@implements(operator.index, folds=True)
def index_(value: Any) -> Any:
    return index(value)


@implements(abs, folds=True)
def abs_(value: Any) -> Any:
    return weak(np.abs(+value)) if is_python_number(value) else np.abs(value)


@implements(round, folds=True)
def round_(number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return int(number if number.dtype.kind in "biu" else np.rint(number))
    if type(number) is float:
        return weak(_round_exactly(np.float64(number), ndigits))
    return (
        weak(np.round(+number, ndigits)) if is_python_number(number) else np.round(number, ndigits)
    )


def _round_exactly(x: Any, digits: Any) -> Any:
    """Unlike NumPy, Python sees that a product which was rounded to a half is not a tie."""
    scale = np.float64(10) ** abs(digits)
    scaled = select(digits >= 0, x * scale, x / scale)
    lost = select(digits >= 0, op("fma", x, scale, -scaled), op("fma", -scaled, scale, x))
    is_false_tie = (abs(scaled - np.rint(scaled)) == 0.5) & (lost != 0)
    whole = np.rint(select(is_false_tie, scaled + np.copysign(0.5, lost), scaled))
    return select(abs(scaled) < 2.0**53, select(digits >= 0, whole / scale, whole * scale), x)


@implements(pow, folds=True)
def pow_(base: Any, exp: Any) -> Any:
    return base**exp


@implements(divmod, folds=True)
def divmod_(a: Any, b: Any) -> Any:
    return a // b, a % b


@implements(np.divmod)
def numpy_divmod(x1: Any, x2: Any) -> Any:
    return np.floor_divide(x1, x2), np.remainder(x1, x2)
