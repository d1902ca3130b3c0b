"""Cooperation between the threads of a GPU. On a CPU, using it is a compile error.

After `lw.loop_config(block_dim=B)`, iterations kB to kB + B - 1 of a parallel loop form one block,
and each 32 of those one warp.
"""

from lanewise.simt import block, warp

__all__ = ["block", "warp"]
