"""A sort that kernels can call: by one byte of the keys at a time, from the lowest."""

from __future__ import annotations

from typing import Any

from lanewise import _lang as lw
from lanewise._lang.typed import Template

_DIGITS = 256
# One thread counts and moves this many keys in order, which is what keeps the sort stable.
_RUN = 1024
_BITS = {
    lw.u32: lw.u32,
    lw.i32: lw.u32,
    lw.f32: lw.u32,
    lw.u64: lw.u64,
    lw.i64: lw.u64,
    lw.f64: lw.u64,
}


def sort_scratch_slots(n: int, log256_max_n: int | None = None) -> int:
    """Return the length of the `scratch` with which `sort` can sort up to `n` keys."""
    return _DIGITS * max(1, -(-n // _RUN))


def _width(dtype: Any) -> int:
    return 8 * int(dtype.numpy.itemsize)


@lw.func
def _digit(key: Any, dtype: Template, shift: Template) -> Any:
    """Return a byte of the unsigned number that has the key's place in the order."""
    unsigned = lw.static(_BITS[dtype])
    sign = unsigned(lw.static(1 << (_width(dtype) - 1)))
    bits = lw.bit_cast(lw.cast(key, dtype), unsigned)
    if lw.static(dtype in (lw.f32, lw.f64)):
        bits = ~bits if bits & sign else bits | sign
    elif lw.static(dtype is not unsigned):
        bits ^= sign
    return lw.cast(bits >> shift, lw.i32) & (_DIGITS - 1)


@lw.func
def _sort_by_digit(
    keys: Template,
    new_keys: Template,
    values: Template,
    new_values: Template,
    places: Template,
    count: Any,
    dtype: Template,
    shift: Template,
) -> None:
    runs = (count + _RUN - 1) // _RUN
    for run in range(runs):
        for digit in range(_DIGITS):
            places[run * _DIGITS + digit] = 0
        for k in range(run * _RUN, min((run + 1) * _RUN, count)):
            places[run * _DIGITS + _digit(keys[k], dtype, shift)] += 1

    total = 0
    lw.loop_config(serialize=True)
    for digit in range(_DIGITS):
        for run in range(runs):
            size = lw.cast(places[run * _DIGITS + digit], lw.i32)
            places[run * _DIGITS + digit] = total
            total += size

    for run in range(runs):
        for k in range(run * _RUN, min((run + 1) * _RUN, count)):
            slot = run * _DIGITS + _digit(keys[k], dtype, shift)
            place = lw.cast(places[slot], lw.i32)
            places[slot] = place + 1
            new_keys[place] = keys[k]
            if lw.static(values is not None):
                new_values[place] = values[k]


@lw.func(requires_top_level=True)
def sort(
    keys: Template,
    tmp_keys: Template,
    values: Template,
    tmp_values: Template,
    scratch: Template,
    n: Template,
    key_dtype: Template,
    has_values: Template,
    end_bit: Template,
    log256_max_n: Template = None,
) -> None:
    """Sort into ascending order, from the top level of a kernel. Equal keys keep their order.

    Args:
        keys: A 1-D array, which is sorted in place.
        tmp_keys: An array like it, which is overwritten.
        values: An array whose elements move with their keys.
        tmp_values: An array like it, which is overwritten.
        scratch: A 1-D array of 32-bit integers, as long as `sort_scratch_slots` says.
        n: A 0-D array with the number of keys to sort.
        key_dtype: The type of the keys: an integer or a float of 32 or 64 bits.
        has_values: If false, `values` and `tmp_values` are not used.
        end_bit: How many of a key's lowest bits count: a multiple of 16.
        log256_max_n: Accepted for Quadrants programs. Any count is sorted.
    """
    lw.static_assert(lw.static(key_dtype in _BITS), "keys are integers or floats of 32 or 64 bits")
    lw.static_assert(
        lw.static(0 < end_bit <= _width(key_dtype) and end_bit % 16 == 0),
        "end_bit must be a multiple of 16, within the width of a key",
    )
    count = n[()]
    moved = lw.static(values if has_values else None)
    spare = lw.static(tmp_values if has_values else None)
    for shift in lw.static(range(0, end_bit, 16)):
        _sort_by_digit(keys, tmp_keys, moved, spare, scratch, count, key_dtype, shift)
        _sort_by_digit(tmp_keys, keys, spare, moved, scratch, count, key_dtype, shift + 8)
