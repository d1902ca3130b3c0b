"""What the threads of one block share."""

from typing import Any as _Any

from lanewise._lang import threads as _threads
from lanewise._lang.roles import library as _library

__all__ = ["SharedArray", "global_thread_idx", "sync", "thread_idx"]


@_library
def SharedArray(shape: _Any, dtype: _Any) -> _Any:
    """Return an array that the block's threads share, with unspecified contents.

    Args:
        shape: A static length, or a tuple of them. A block has 48 KiB in all.
        dtype: A scalar, vector or matrix type.
    """
    return _threads.block_array(shape, dtype)


@_library
def sync() -> None:
    """Wait until every thread of the block gets here, and see what they wrote."""
    _threads.barrier(None)


@_library
def thread_idx() -> _Any:
    """Return this thread's number within its block."""
    return _threads.thread_property(_threads.INDEX_IN_BLOCK)


@_library
def global_thread_idx() -> _Any:
    """Return this thread's number within the launch. A thread may run several iterations."""
    block = _threads.thread_property(_threads.BLOCK)
    return block * _threads.thread_property(_threads.BLOCK_SIZE) + thread_idx()
