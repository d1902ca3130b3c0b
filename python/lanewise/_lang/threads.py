"""The primitives behind `lw.simt`."""

from __future__ import annotations

from typing import Any

from lanewise._lang.roles import intrinsic, kernel_only

# These mirror `ir::ThreadProperty` and `ir::ShuffleMode`.
INDEX_IN_BLOCK, BLOCK, BLOCK_SIZE = range(3)
BY_INDEX, UP, DOWN, XOR = range(4)


@intrinsic
def thread_property(which: int) -> Any:
    kernel_only("lw.simt.block.thread_idx")


@intrinsic
def block_array(shape: Any, dtype: Any) -> Any:
    kernel_only("lw.simt.block.SharedArray")


@intrinsic
def barrier(mask: Any) -> None:
    kernel_only("sync")


@intrinsic
def shuffle(mode: int, dtype: Any, mask: Any, value: Any, lane: Any) -> Any:
    kernel_only("a warp shuffle")
