"""Algorithms over whole fields and ndarrays. They work in place, as kernels or within one."""

from __future__ import annotations

import operator as _operator
from typing import Any

import numpy as _np

from lanewise import _core, _storage
from lanewise import _lang as _lw
from lanewise._kernel import kernel as _kernel
from lanewise._lang.typed import NDArray as _Array
from lanewise._lang.typed import Template as _Template
from lanewise._radix_sort import sort, sort_scratch_slots

__all__ = ["PrefixSumExecutor", "parallel_sort", "sort", "sort_scratch_slots"]

# A thread's share: long enough to pay for finding where it starts, and short enough to fill a GPU.
_RUN = 256


def parallel_sort(keys: Any, values: Any = None) -> None:
    """Sort a 1-D array into ascending order. Equal keys keep their order, and NaNs go last.

    Args:
        keys: A field, an ndarray or a NumPy array of scalars.
        values: An array of the same length, whose elements move with their keys.

    Raises:
        TypeError: If an argument is not an array.
        ValueError: If an array is not 1-D, or their lengths differ.

    Example:
        >>> keys, values = np.array([3, 1, 2]), np.array([30, 10, 20])
        >>> lw.algorithms.parallel_sort(keys, values)
        >>> values.tolist()
        [10, 20, 30]
    """
    n = _length("keys", keys)
    if _element_shape(keys):
        raise ValueError("keys must hold scalars, not vectors or matrices")
    if values is not None and _length("values", values) != n:
        raise ValueError(f"there are {n} keys, but {values.shape[0]} values")
    for array in (keys, values):
        if hasattr(array, "has_grad") and (tape := _core.receiver()) is not None:
            tape.lending(array, "parallel_sort()")
    if n < 2:
        return
    sorted_keys, spare_keys = _copy_of(keys), _blank_like(keys)
    order, spare_order = (_storage.ndarray(int, n) for _ in range(2))
    _number(order)
    for level in range((n - 1).bit_length()):
        _merge(sorted_keys, order, spare_keys, spare_order, 1 << level)
        sorted_keys, spare_keys, order, spare_order = spare_keys, sorted_keys, spare_order, order
    if values is not None:
        unsorted, moved = _copy_of(values), _blank_like(values)
        _gather(unsorted, order, moved)
        _store(moved, values)
    _store(sorted_keys, keys)


class PrefixSumExecutor:
    """Computes running totals of the first `length` elements of 1-D arrays.

    Example:
        >>> counts = np.array([1, 2, 3, 4], np.int32)
        >>> lw.algorithms.PrefixSumExecutor(4).run(counts)
        >>> counts.tolist()
        [1, 3, 6, 10]
    """

    def __init__(self, length: int) -> None:
        self._length = _operator.index(length)
        if self._length < 0:
            raise ValueError(f"a length cannot be negative, but it is {length}")

    def run(self, input_arr: Any) -> None:
        """Add to each element all those before it. Integers wrap.

        Raises:
            TypeError: If `input_arr` is not a field, an ndarray or a NumPy array.
            ValueError: If it is not 1-D, or is shorter than `length`.
        """
        n = _length("input_arr", input_arr)
        if n < self._length:
            raise ValueError(f"the executor sums {self._length} elements, but the array has {n}")
        is_field = isinstance(input_arr, _storage.Field)
        data = _copy_of(input_arr) if is_field else input_arr
        _scan(data, self._length)
        if is_field:
            _store(data, input_arr)


# ---- Arrays


def _length(name: str, array: Any) -> int:
    if not isinstance(array, (_storage.Field, _storage.Ndarray, _np.ndarray)):
        raise TypeError(
            f"{name} must be a field, an ndarray or a NumPy array, not {type(array).__name__}"
        )
    if len(array.shape) != 1:
        raise ValueError(f"{name} must have one axis, but its shape is {array.shape}")
    return int(array.shape[0])


def _element_shape(array: Any) -> tuple[int, ...]:
    return getattr(array, "_element_shape", ())


def _blank_like(array: Any, length: int | None = None) -> Any:
    dtype = _lw.dtypes.from_numpy(array.dtype) if isinstance(array, _np.ndarray) else array.dtype
    if shape := _element_shape(array):
        dtype = _lw.matrix.MatrixType(shape, dtype)
    return _storage.ndarray(dtype, array.shape[0] if length is None else length)


def _copy_of(array: Any) -> Any:
    """Return the elements as an ndarray, so that one compiled kernel serves every length."""
    copy = _blank_like(array)
    if isinstance(array, _storage.Field):
        _from_field(array, array._origin[0], copy)
    else:
        _copy(array, copy)
    return copy


def _store(source: Any, target: Any) -> None:
    if isinstance(target, _storage.Field):
        _to_field(source, target, target._origin[0])
    else:
        _copy(source, target)


@_kernel
def _copy(source: _Array, target: _Array) -> None:
    for i in source:
        target[i] = source[i]


@_kernel
def _from_field(source: _Template, origin: int, target: _Array) -> None:
    for i in target:
        target[i] = source[origin + i]


@_kernel
def _to_field(source: _Array, target: _Template, origin: int) -> None:
    for i in source:
        target[origin + i] = source[i]


# ---- Sorting


@_kernel
def _number(order: _Array) -> None:
    for i in order:
        order[i] = i


@_kernel
def _gather(source: _Array, order: _Array, target: _Array) -> None:
    for i in order:
        target[i] = source[order[i]]


@_lw.func
def _precedes(a: Any, b: Any) -> Any:
    return (a < b) | ((b != b) & (a == a))


@_kernel
def _merge(
    keys: _Array,
    order: _Array,
    new_keys: _Array,
    new_order: _Array,
    width: int,
) -> None:
    """Merge each pair of sorted stretches of this width. An iteration makes one run of output."""
    n = keys.shape[0]
    for run in range((n - 1) // _RUN + 1):
        at = run * _RUN
        stop = at + min(_RUN, n - at)
        while at < stop:
            first = (at // width & ~1) * width
            middle = first + min(width, n - first)
            end = middle + min(width, n - middle)
            # Bisect for how much of the left stretch comes before this place in the output.
            left, high = max(first, at - (end - middle)), min(at, middle)
            while left < high:
                probe = left + (high - left) // 2
                if _precedes(keys[middle + (at - probe - 1)], keys[probe]):
                    high = probe
                else:
                    left = probe + 1
            right = middle + (at - left)
            for k in range(at, min(stop, end)):
                is_ahead = _precedes(keys[min(right, end - 1)], keys[min(left, middle - 1)])
                takes_right = (left == middle) | ((right < end) & is_ahead)
                taken = _lw.select(takes_right, right, left)
                new_keys[k], new_order[k] = keys[taken], order[taken]
                right += int(takes_right)
                left += 1 - int(takes_right)
            at = min(stop, end)


# ---- Summing


def _scan(data: Any, n: int) -> None:
    if n == 0:
        return
    totals = _blank_like(data, (n - 1) // _RUN + 1)
    _scan_runs(data, n, totals)
    if n > _RUN:
        _scan(totals, totals.shape[0])
        _add_totals(data, n, totals)


@_kernel
def _scan_runs(data: _Array, n: int, totals: _Array) -> None:
    for run in totals:
        first = run * _RUN
        total = data[first]
        for i in range(first + 1, first + min(_RUN, n - first)):
            total = total + data[i]
            data[i] = total
        totals[run] = total


@_kernel
def _add_totals(data: _Array, n: int, totals: _Array) -> None:
    for i in range(_RUN, n):
        data[i] = data[i] + totals[i // _RUN - 1]
