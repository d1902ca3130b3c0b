"""What Python's syntax asks of objects: iteration, unpacking, truth and containment."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanewise._native import registry
from lanewise._native.core import layout, shapes
from lanewise._native.core.creation import is_sequence
from lanewise._native.primitives import constant, index, is_static, rebind, restride, type_of
from lanewise._native.registry import static

# The library's loops over axes are unrolled, and so are the user's over short tuples.
_MAX_UNROLLED = 16


class Counted:
    """A sequence whose items are ``item(data, k)`` for each k from `begin` up to `end`."""

    def __init__(self, begin: Any, end: Any, item: Any, data: Any) -> None:
        self.begin, self.end, self.item, self.data = begin, end, item, data


static(Counted)


@static
def _items_of(container: Any) -> Any:
    return list(container)


@static
def _getter_of(container: Any) -> Any:
    getter = getattr(type(container), "__getitem__", None)
    return getter and registry.implementation_of(getter)


@static
def _lookup(container: Any, key: Any) -> Any:
    return container[key]


@static
def _are_numbers_of_one_type(items: Any) -> bool:
    return len({type(item) for item in items}) == 1 and type(items[0]) in (int, float, complex)


def _position(_data: Any, k: Any) -> Any:
    return k


def _stepped(data: Any, k: Any) -> Any:
    return data[0] + data[1] * k


def _row(array: Any, k: Any) -> Any:
    return array[k]


def _python_number(array: Any, k: Any) -> Any:
    return array[k].item()


def counted_range(start: Any, stop: Any, step: Any) -> Any:
    if is_static(step) and step == 1:
        return Counted(start, stop, _position, None)
    if step == 0:
        raise ValueError("range() arg 3 must not be zero")
    count = start - stop if is_static(step) and step == -1 else -((start - stop) // step)
    return Counted(0, count, _stepped, (start, step))


def counted(items: Any) -> Any:
    """Return anything that can be iterated over as a `Counted`."""
    if isinstance(items, Counted):
        return items
    if isinstance(items, range):
        return counted_range(items.start, items.stop, items.step)
    if isinstance(items, np.ndarray):
        return Counted(0, len(items), _row, items)
    return Counted(0, len(items), get_item, items)


def is_counted(items: Any) -> Any:
    return isinstance(items, (Counted, np.ndarray)) or (
        isinstance(items, range) and len(items) > _MAX_UNROLLED
    )


def as_sequence(items: Any, is_library: Any) -> Any:
    """Return a list for a loop that is unrolled, and a `Counted` for one that is not."""
    if is_counted(items) or (isinstance(items, range) and not is_library):
        return counted(items)
    is_long = is_sequence(items) and is_static(items) and len(items) > _MAX_UNROLLED
    if is_long and _are_numbers_of_one_type(items):
        return Counted(0, len(items), _python_number, np.array(items))
    return _items_of(items)


def unrolled(items: Any) -> Any:
    if not isinstance(items, (Counted, np.ndarray)):
        return _items_of(items)
    items = counted(items)
    count = constant(items.end - items.begin)
    return [items.item(items.data, items.begin + k) for k in tuple(range(count))]


def unpack(value: Any, count: Any, star: Any) -> Any:
    if isinstance(value, np.ndarray) and star is None:
        if len(value) != count:
            raise ValueError(f"cannot unpack {len(value)} values into {count} targets")
        return [value[k] for k in range(count)]
    items = list(value)
    if len(items) != count if star is None else len(items) < count - 1:
        raise ValueError(f"cannot unpack {len(items)} values into {count} targets")
    if star is None:
        return items
    end = len(items) - (count - star - 1)
    return [*items[:star], items[star:end], *items[end:]]


def get_item(container: Any, key: Any) -> Any:
    """Subscript what is not an array, or a container by a key that is not constant."""
    if isinstance(container, np.generic):
        return np.asarray(container)[key]
    if _getter_of(container) is not None:
        return _getter_of(container)(container, key)
    if is_static(key):
        return _lookup(container, key)
    if isinstance(key, slice):
        return container[constant(key.start) : constant(key.stop) : constant(key.step)]
    if not is_sequence(container) or not container:
        raise TypeError(f"a {type_of(container).__name__} needs a constant subscript")
    if is_static(container) and _are_numbers_of_one_type(container):
        return np.array(container)[index(key)].item()
    if (key < -len(container)) | (key >= len(container)):
        raise IndexError("index out of range")
    chosen = container[0]
    for position, item in enumerate(container):
        if (key == position) | (key == position - len(container)):
            chosen = item
    return chosen


def truth_of_array(array: Any) -> Any:
    if array.size != 1:
        raise ValueError("the truth value of an array that has not one element is ambiguous")
    return array[(0,) * array.ndim] != 0


def _are_equal(a: Any, b: Any) -> Any:
    if is_static((a, b)):
        return a == b
    if not is_sequence(a) or not is_sequence(b):
        numbers = (int, float, complex, np.generic, np.ndarray)
        return isinstance(a, numbers) and isinstance(b, numbers) and bool(a == b)
    if isinstance(a, list) != isinstance(b, list) or len(a) != len(b):
        return False
    verdict = True
    for first, second in zip(a, b):
        same = _are_equal(first, second)
        if is_static(same) and not same:
            return False
        verdict = verdict & same
    return verdict


def compare_objects(symbol: Any, a: Any, b: Any) -> Any:
    """Apply ``==``, ``!=``, ``in`` or ``not in`` where an operand is no number or array."""
    if symbol in ("==", "!="):
        if (isinstance(a, np.ndarray) and is_sequence(b)) or (
            is_sequence(a) and isinstance(b, np.ndarray)
        ):
            return np.equal(a, b) if symbol == "==" else np.not_equal(a, b)
        verdict = _are_equal(a, b)
    elif isinstance(b, np.ndarray):
        verdict = bool(np.any(b == a))
    else:
        verdict = False
        for item in b:
            verdict = verdict | _are_equal(a, item)
    return verdict if symbol in ("==", "in") else not verdict


def compare_identities(a: Any, b: Any, is_same: Any) -> Any:
    """Apply ``is`` to two values that are not known to be one object."""
    if type_of(a) is bool and type_of(b) is bool:
        return (a == b) == is_same
    if type_of(a) is type_of(b):
        raise TypeError("`is` between runtime values is not supported in a native function")
    return not is_same


def set_array_attribute(array: Any, name: Any, value: Any) -> None:
    if name != "shape":
        (array.real if name == "real" else array.imag)[...] = value
        return
    reshaped = shapes.reshape(array, value)
    if not layout.is_compact(array):
        fits, steps = shapes.strides_for(array, reshaped.shape)
        if not fits:
            raise AttributeError("Incompatible shape for in-place modification.")
        reshaped = restride(array, reshaped.shape, steps)
    rebind(array, reshaped)
