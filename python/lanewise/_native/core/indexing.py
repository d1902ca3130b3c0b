"""Indexing by masks and by arrays of integers."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from lanewise._native.core.creation import as_operand, asarray, copy_
from lanewise._native.primitives import (
    add_at,
    allocate,
    assign,
    convert,
    copy_as,
    count_up,
    gather,
    index,
    is_static,
    may_overlap,
    overlaps_itself,
    packed,
    rearranged,
    same_elements,
    selection,
    selection_parts,
    settled,
    shape_of_indices,
    strides,
    uncopied,
)
from lanewise._native.registry import UFUNC_METHODS, implements, static


def _is_basic(part: Any) -> Any:
    return part is None or part is Ellipsis or isinstance(part, slice)


def _is_mask(part: Any) -> Any:
    return not _is_basic(part) and part.dtype == bool


def _parts_of(key: Any) -> Any:
    parts = []
    for given in key if isinstance(key, tuple) else (key,):
        part = np.zeros(0, int) if is_static(given) and given in ([], ()) else as_operand(given)
        is_number = isinstance(part, (int, np.generic, np.ndarray))
        if not _is_basic(part) and (not is_number or part.dtype.kind not in "biu"):
            raise IndexError(
                "only integers, slices, ellipsis, None and integer or boolean arrays are indices"
            )
        parts.append(part)
    return parts


def _check_mask(mask: Any, extents: Any) -> None:
    if len(extents) < mask.ndim:
        raise IndexError("too many indices for array")
    for own, extent in zip(mask.shape, extents):
        if own != extent:
            raise IndexError(
                f"boolean index did not match indexed array: its size is {own}, not {extent}"
            )


def _is_whole_mask(a: Any, parts: Any) -> Any:
    return len(parts) == 1 and _is_mask(parts[0]) and parts[0].ndim == a.ndim > 0


def _shaped_like(mask: Any, a: Any) -> Any:
    _check_mask(mask, a.shape)
    return rearranged(a, mask.shape, range(a.ndim), False)


def pack(mask: Any, values: Any) -> Any:
    """Return the chosen values, side by side."""
    return packed(uncopied(mask).reshape(-1), uncopied(values).reshape(-1))


@implements(np.flatnonzero)
def flatnonzero(a: Any) -> Any:
    mask = convert(asarray(a), bool)
    return pack(mask, count_up(mask.size))


@implements(np.nonzero, method="nonzero")
def nonzero(a: Any) -> Any:
    a = asarray(a)
    if a.ndim == 0:
        raise ValueError("calling nonzero on a 0-dimensional array is not allowed")
    rest = flatnonzero(a)
    indices = []
    for extent in a.shape[:0:-1]:
        indices.append(rest % extent)
        rest = rest // extent
    return (rest, *indices[::-1])


def _expand(a: Any, parts: Any) -> Any:
    """Apply the basic parts of a key, and give each axis of that view an array of indices."""
    used = sum(
        [
            part.ndim if _is_mask(part) else int(part is not None and part is not Ellipsis)
            for part in parts
        ]
    )
    places = [k for k, part in enumerate(parts) if not _is_basic(part)]
    basic: list[Any] = []
    advanced, axis = {}, 0
    for part in parts:
        if part is Ellipsis:
            basic.extend([slice(None)] * (a.ndim - used))
            axis += a.ndim - used
        elif _is_basic(part):
            basic.append(part)
            axis += part is not None
        elif _is_mask(part) and part.ndim == 0:
            advanced[len(basic)] = np.zeros(int(part), int)
            basic.append(None)
        else:
            if _is_mask(part):
                _check_mask(part, a.shape[axis:])
            for indices in nonzero(part) if _is_mask(part) else (part,):
                advanced[len(basic)] = indices
                basic.append(slice(None))
                axis += 1
    view = a[(*basic, ...)]
    sliced = [k for k in range(view.ndim) if k not in advanced]
    are_adjacent = places[-1] - places[0] == len(places) - 1
    before = min(tuple(advanced.keys())) if are_adjacent else 0
    rank = max([indices.ndim for indices in advanced.values()])
    result = []
    for k in range(view.ndim):
        if k in advanced:
            indices, after = asarray(advanced[k]), len(sliced) - before
        else:
            indices = count_up(view.shape[k])
            after = len(sliced) - 1 - sliced.index(k) + (rank if sliced.index(k) < before else 0)
        result.append(indices[(..., *[None] * after)])
    return view, result


def get_advanced(a: Any, key: Any) -> Any:
    parts = _parts_of(key)
    if _is_whole_mask(a, parts):
        return selection(copy_(parts[0]), copy_(_shaped_like(parts[0], a)))
    chosen = gather(*_expand(a, parts))
    return chosen[()] if chosen.ndim == 0 else chosen


def _scatter(update: Any, view: Any, indices: Any, values: Any, mask: Any, at: Any) -> None:
    if len(at) < values.ndim:
        for k in range(values.shape[len(at)]):
            _scatter(update, view, indices, values, mask, (*at, k))
    elif mask is None or mask[at]:
        update(view, tuple([index(own[at]) for own in indices]), values[at])


def _stable(copy: Any, target: Any) -> Any:
    """Return the elements of a copy, from where writing the target cannot change them."""
    return copy if may_overlap(uncopied(copy), target) else uncopied(copy)


def _common_mask(arrays: Any) -> Any:
    """Return the mask by which each of the arrays is a selection, if there is one."""
    parts = [selection_parts(array) for array in arrays]
    if None in parts or False in [same_elements(own[0], parts[0][0]) for own in parts]:
        return None
    return parts[0][0]


def _update_each(update: Any, a: Any, key: Any, value: Any, dtype: Any) -> None:
    indices, value = _parts_of(key), as_operand(value)
    mask = _common_mask([*indices, value] if value.ndim else indices)
    if (
        mask is not None
        and len(indices) == a.ndim
        and True not in [_is_mask(own) for own in indices]
    ):
        view, shape, mask = a, mask.shape, _stable(mask, a)
        indices = [selection_parts(own)[1] for own in indices]
        value = selection_parts(value)[1] if value.ndim else value
    else:
        view, indices = _expand(a, indices)
        shape, mask = shape_of_indices(indices), None
    indices = [np.broadcast_to(_stable(copy_(_stable(own, a)), a), shape) for own in indices]
    if value.ndim:
        values = _stable(copy_as(_stable(value, a), shape, dtype), a)
    else:
        values = np.broadcast_to(convert(value, dtype), shape)
    _scatter(update, view, indices, values, mask, ())


def _store(view: Any, at: Any, value: Any) -> None:
    view[at] = value


def _add(view: Any, at: Any, value: Any) -> None:
    add_at(view, at, value)


@static
@functools.cache
def _combining(ufunc: Any) -> Any:
    def combine(view: Any, at: Any, value: Any) -> None:
        view[at] = convert(ufunc(view[at], value), view.dtype)

    return combine


def _store_in_order(target: Any, values: Any, at: Any) -> None:
    if len(at) == target.ndim:
        target[at] = values[at]
        return
    for k in range(target.shape[len(at)]):
        _store_in_order(target, values, (*at, k))


def assign_in_order(target: Any, value: Any) -> None:
    """Assign to an array that overlaps itself. NumPy goes through it from the lowest address."""
    values = allocate(target.shape, target.dtype)
    assign(values, value)
    signs = [-1 if settled(step < 0) is True else 1 for step in strides(target)]
    forwards = tuple([slice(None, None, sign) for sign in signs])
    steps = strides(target[forwards])
    order: list[int] = []
    for axis, step in enumerate(steps):
        place = sum([settled(steps[other] < step) is not True for other in order])
        order = [*order[:place], axis, *order[place:]]
    _store_in_order(target[forwards].transpose(order), values[forwards].transpose(order), ())


def set_advanced(a: Any, key: Any, value: Any) -> None:
    parts = _parts_of(key)
    if _is_whole_mask(a, parts) and not overlaps_itself(a):
        mask = copy_(parts[0])
        if selection_parts(value) is not None and same_elements(mask, selection_parts(value)[0]):
            value = selection_parts(value)[1]
        elif np.ndim(value) > 1:
            raise TypeError("a boolean index takes a value of 0 or 1 dimensions")
        elif np.ndim(value) == 1:
            return _update_each(_store, a, key, value, a.dtype)
        target = _shaped_like(mask, a)
        assign(target, np.where(mask, convert(value, a.dtype), target))
        return None
    return _update_each(_store, a, key, value, a.dtype)


def _at(ufunc: Any, a: Any, indices: Any, b: Any = None, /) -> None:
    if ufunc.nin != 2 or b is None:
        raise TypeError(f"{ufunc.__name__}.at takes two operands in a native function")
    dtype = np.result_type(a, b)
    if ufunc is np.add and a.dtype.kind != "b" and (dtype == a.dtype or dtype.kind in "iu"):
        _update_each(_add, a, indices, b, a.dtype)
    else:
        _update_each(_combining(ufunc), a, indices, b, dtype)


UFUNC_METHODS["at"] = _at
