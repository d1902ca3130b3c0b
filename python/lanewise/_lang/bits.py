"""Functions of the bits of numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanewise._lang import dtypes
from lanewise._lang.control import static
from lanewise._lang.dtypes import f32, f64, i32, u32, u64
from lanewise._lang.host_matrix import elementwise
from lanewise._lang.ops import bit_cast, cast, dtype_of, popcnt, require, select
from lanewise._lang.roles import library, replaces

# For each float type: the integer of its width, the bits of its fraction, and its exponent's bias.
_FORMATS = {f32: (u32, 23, 127), f64: (u64, 52, 1023)}


def frexp(x: Any) -> Any:
    """Return `m, e` with `x = m * 2**e` and `0.5 <= abs(m) < 1`. Zero, inf and NaN give `x, 0`.

    Example:
        >>> lw.frexp(12.0)
        (0.75, 4)
    """
    return elementwise(lambda a: np.frexp(a)[0], x), elementwise(lambda a: np.frexp(a)[1], x)


@replaces(frexp)
@library
def _frexp_in_kernel(x: Any) -> Any:
    given = static(dtype_of(x))
    require(given in dtypes.FLOATS, "frexp() takes a float")
    work = static(f64 if given is f64 else f32)
    word, fraction, bias = static(_FORMATS[work])
    value = cast(x, work)
    is_denormal = abs(value) < work(2.0 ** (1 - bias))
    bits = bit_cast(select(is_denormal, value * work(2.0**fraction), value), word)
    field = word((2 * bias + 1) << fraction)
    biased = cast((bits & field) >> fraction, i32)
    mantissa = bit_cast(bits & ~field | word((bias - 1) << fraction), work)
    exponent = biased - (bias - 1) - select(is_denormal, fraction, 0)
    is_special = (biased == 0) | (biased == 2 * bias + 1)
    return cast(select(is_special, value, mantissa), given), cast(
        select(is_special, 0, exponent), i32
    )


@library
def ffs(x: Any) -> Any:
    """Return the position of an integer's lowest set bit, counting from 1, or 0 if it has none."""
    return cast(select(x == 0, 0, popcnt(x ^ (x - cast(1, dtype_of(x))))), i32)


@library
def fns(mask: Any, base: Any, offset: Any) -> Any:
    """Return the position of a set bit of a 32-bit mask as a `u32`, or 0xFFFFFFFF if there is none.

    Args:
        mask: The bits.
        base: Where the search starts, from 0 to 31. That bit counts.
        offset: Which set bit to find: the n-th upward, or downward if it is negative. With 0, only
            the bit at `base` will do.
    """
    bits = cast(mask, u32)
    below, through = _count_below(bits, base), _count_below(bits, base + 1)
    rank = select(offset < 0, through + offset, below + max(offset - 1, 0))
    exists = (rank >= 0) & (rank < select(offset == 0, through, _count_below(bits, 32)))
    position = cast(rank * 0, u32)
    for step in static((16, 8, 4, 2, 1)):
        further = position + u32(step)
        position = select(_count_below(bits, further) <= rank, further, position)
    return select(exists, position, u32(0xFFFFFFFF))


@library
def _count_below(bits: Any, position: Any) -> Any:
    return cast(popcnt(bits & cast((u64(1) << position) - u64(1), u32)), i32)
