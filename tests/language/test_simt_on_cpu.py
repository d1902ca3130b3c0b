import pytest

import lanewise as lw


@pytest.mark.parametrize(
    "use",
    [
        lw.simt.block.sync,
        lw.simt.block.thread_idx,
        lw.simt.block.global_thread_idx,
    ],
)
def test_cooperation_needs_a_gpu(frontend, use):
    @lw.kernel
    def cooperate():
        lw.loop_config(block_dim=64)
        for _ in range(64):
            use()

    with pytest.raises(lw.LanewiseCompilationError, match=r"(?s)needs a GPU.*use\(\).*help:"):
        cooperate()


def test_shared_arrays_and_shuffles_need_a_gpu(frontend):
    @lw.kernel
    def share():
        for _ in range(64):
            lw.simt.block.SharedArray(64, lw.f32)

    @lw.kernel
    def shuffle():
        for i in range(64):
            lw.simt.warp.shfl_down_i32(0xFFFFFFFF, i, 1)

    for kernel in (share, shuffle):
        with pytest.raises(lw.LanewiseCompilationError, match="needs a GPU"):
            kernel()
