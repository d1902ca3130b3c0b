"""Exchange among the 32 threads of a warp.

`mask` has a bit for each thread that takes part, and each of those must make the same call.
"""

from typing import Any as _Any

from lanewise._lang import dtypes as _dtypes
from lanewise._lang import threads as _threads
from lanewise._lang.roles import library as _library

__all__ = [
    "shfl_down_f32",
    "shfl_down_i32",
    "shfl_sync_f32",
    "shfl_sync_i32",
    "shfl_up_f32",
    "shfl_up_i32",
    "shfl_xor_i32",
    "sync",
]


@_library
def sync(mask: _Any) -> None:
    """Wait until the threads of `mask` get here, and see what they wrote."""
    _threads.barrier(mask)


@_library
def shfl_sync_i32(mask: _Any, val: _Any, offset: _Any) -> _Any:
    """Return `val` as lane `offset` has it."""
    return _threads.shuffle(_threads.BY_INDEX, _dtypes.i32, mask, val, offset)


@_library
def shfl_sync_f32(mask: _Any, val: _Any, offset: _Any) -> _Any:
    """Return `val` as lane `offset` has it."""
    return _threads.shuffle(_threads.BY_INDEX, _dtypes.f32, mask, val, offset)


@_library
def shfl_up_i32(mask: _Any, val: _Any, offset: _Any) -> _Any:
    """Return `val` as the lane `offset` below has it, or this lane's own if there is none."""
    return _threads.shuffle(_threads.UP, _dtypes.i32, mask, val, offset)


@_library
def shfl_up_f32(mask: _Any, val: _Any, offset: _Any) -> _Any:
    """Return `val` as the lane `offset` below has it, or this lane's own if there is none."""
    return _threads.shuffle(_threads.UP, _dtypes.f32, mask, val, offset)


@_library
def shfl_down_i32(mask: _Any, val: _Any, offset: _Any) -> _Any:
    """Return `val` as the lane `offset` above has it, or this lane's own if there is none."""
    return _threads.shuffle(_threads.DOWN, _dtypes.i32, mask, val, offset)


@_library
def shfl_down_f32(mask: _Any, val: _Any, offset: _Any) -> _Any:
    """Return `val` as the lane `offset` above has it, or this lane's own if there is none."""
    return _threads.shuffle(_threads.DOWN, _dtypes.f32, mask, val, offset)


@_library
def shfl_xor_i32(mask: _Any, val: _Any, offset: _Any) -> _Any:
    """Return `val` as the lane numbered `lane ^ offset` has it."""
    return _threads.shuffle(_threads.XOR, _dtypes.i32, mask, val, offset)
