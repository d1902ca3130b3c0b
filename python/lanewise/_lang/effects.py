"""Atomic operations and random numbers."""

from __future__ import annotations

import math
from typing import Any

from lanewise._lang import dtypes, ops
from lanewise._lang.control import static
from lanewise._lang.dtypes import f32, f64, u32, u64
from lanewise._lang.roles import intrinsic, kernel_only, library


@intrinsic
def atomic_add(x: Any, y: Any) -> Any:
    """Add `y` to the variable or element `x` in one step, and return its old value."""
    kernel_only("atomic_add")


@intrinsic
def atomic_sub(x: Any, y: Any) -> Any:
    """Subtract `y` from the variable or element `x` in one step, and return its old value."""
    kernel_only("atomic_sub")


@intrinsic
def atomic_mul(x: Any, y: Any) -> Any:
    """Multiply the variable or element `x` by `y` in one step, and return its old value."""
    kernel_only("atomic_mul")


@intrinsic
def atomic_min(x: Any, y: Any) -> Any:
    """Lower the variable or element `x` to at most `y` in one step, and return its old value."""
    kernel_only("atomic_min")


@intrinsic
def atomic_max(x: Any, y: Any) -> Any:
    """Raise the variable or element `x` to at least `y` in one step, and return its old value."""
    kernel_only("atomic_max")


@intrinsic
def atomic_and(x: Any, y: Any) -> Any:
    """Do `x &= y` on integers in one step, and return the old value of `x`."""
    kernel_only("atomic_and")


@intrinsic
def atomic_or(x: Any, y: Any) -> Any:
    """Do `x |= y` on integers in one step, and return the old value of `x`."""
    kernel_only("atomic_or")


@intrinsic
def atomic_xor(x: Any, y: Any) -> Any:
    """Do `x ^= y` on integers in one step, and return the old value of `x`."""
    kernel_only("atomic_xor")


@intrinsic
def atomic_exchange(x: Any, y: Any) -> Any:
    """Store `y` in the variable or element `x` in one step, and return its old value."""
    kernel_only("atomic_exchange")


@intrinsic
def atomic_cas(x: Any, expected: Any, desired: Any) -> Any:
    """In one step, store `desired` in the integer `x` if it is `expected`. Return its old value."""
    kernel_only("atomic_cas")


@intrinsic
def volatile_load(x: Any) -> Any:
    """Read the element `x` from memory each time, so that another thread's write is seen."""
    kernel_only("volatile_load")


@intrinsic
def _random_bits() -> Any:
    kernel_only("random")


# With no more bits than a float's significand holds, no draw rounds up to 1.
_SIGNIFICAND_BITS = {dtypes.f16: 11, dtypes.bf16: 8, f32: 24}


@library
def random(dtype: Any = float) -> Any:
    """Return a uniform random number: in [0, 1) for a float type, and any value for an integer.

    The numbers depend on `random_seed`, the launch count and the iteration, and not on the thread
    count or SIMD width.
    """
    dt = static(dtypes.resolve_scalar(dtype))
    if static(dt in _SIGNIFICAND_BITS):
        bits = static(_SIGNIFICAND_BITS[dt])
        return dt(f32(dtypes.i32(_random_bits() >> (32 - bits))) * f32(2.0**-bits))
    if static(dt is f64):
        return f64(dtypes.i64(random(u64) >> 11)) * f64(2.0**-53)
    if static(dt in (dtypes.i64, u64)):
        return dt(u64(_random_bits()) << 32 | u64(_random_bits()))
    if static(dt is dtypes.u1):
        return _random_bits() >= u32(2**31)
    return dt(_random_bits())


@library
def randn(dt: Any = None) -> Any:
    """Return a random number from the standard normal distribution, of `default_fp` or `dt`."""
    result = static(dtypes.resolve_scalar(float if dt is None else dt))
    ops.require(result in dtypes.FLOATS, "randn() needs a float type")
    work = static(f64 if result is f64 else f32)
    radius = ops.sqrt(-2 * ops.log(1 - random(work)))
    return result(radius * ops.cos(work(math.tau) * random(work)))
