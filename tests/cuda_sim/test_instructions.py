"""Single instructions at their edges, and the faults that a kernel can have."""

import numpy as np
import pytest

from . import driver
from .arrays import Array
from .support import launch, ptx

ANSWERS = {
    "add.rp.f32 %r0, 0f3F800000, 0f00000001": 0x3F800001,
    "add.rm.f32 %r0, 0f3F800000, 0fBF800000": 0x80000000,
    "add.ftz.f32 %r0, 0f00000001, 0f00000001": 0,
    "add.sat.f32 %r0, 0f3F800000, 0f3F800000": 0x3F800000,
    "mul.rz.f32 %r0, 0f7F000000, 0f7F000000": 0x7F7FFFFF,
    "max.f32 %r0, 0f80000000, 0f00000000": 0,
    "min.f32 %r0, 0f7FC00000, 0f3F800000": 0x3F800000,
    "min.NaN.f32 %r0, 0f7FC00000, 0f3F800000": 0x7FFFFFFF,
    "copysign.f32 %r0, 0fBF800000, 0f40000000": 0xC0000000,
    "cvt.rni.s32.f32 %r0, 0f40200000": 2,
    "cvt.rzi.s32.f32 %r0, 0f7F800000": 0x7FFFFFFF,
    "cvt.rzi.s32.f32 %r0, 0f7FC00000": 0,
    "cvt.rzi.u32.f32 %r0, 0fBF800000": 0,
    "cvt.rz.f32.u32 %r0, 0xFFFFFFFF": 0x4F7FFFFF,
    "cvt.rn.f16x2.f32 %r0, 0f477FF000, 0f33800000": 0x7C000001,
    "cvt.rn.bf16x2.f32 %r0, 0f3F808000, 0f3F818000": 0x3F803F82,
    "cvt.sat.u8.s32 %r0, 300": 255,
    "add.sat.s32 %r0, 0x7FFFFFFF, 1": 0x7FFFFFFF,
    "div.s32 %r0, 0x80000000, -1": 0x80000000,
    "shl.b32 %r0, 1, 32": 0,
    "shr.s32 %r0, -8, 99": 0xFFFFFFFF,
    "bfe.s32 %r0, 0xF00, 8, 4": 0xFFFFFFFF,
    "bfe.u32 %r0, 0x80000000, 30, 8": 2,
    "bfi.b32 %r0, 0xAB, 0x11111111, 28, 8": 0xB1111111,
    "bfind.s32 %r0, -5": 2,
    "prmt.b32 %r0, 0x80, 0x7F000000, 0x7880": 0x7FFFFF80,
    "lop3.b32 %r0, 0xF0, 0xCC, 0xAA, 0x1A": 0x1A,
    "shf.r.clamp.b32 %r0, 1, 2, 40": 2,
    "dp4a.s32.u32 %r0, 0xFF01, 0xFF02, 300": 47,
    "redux.sync.min.s32 %r0, -3, 1": 0xFFFFFFFD,
    "add.cc.u32 %r1, -1, 1; addc.u32 %r0, 0, 0": 1,
    "setp.ltu.f32 %p0|%p1, 0f7FC00000, 0f00000000; selp.b32 %r0, 1, 2, %p1": 2,
    "mov.b32 {%h0, %h1}, 0x12345678; mov.b32 %r0, {%h1, %h0}": 0x56781234,
    "t: .branchtargets x, y; mov.b32 %r0, 1; brx.idx %r0, t; x: trap; y: add.s32 %r0, %r0, 1": 2,
}

FAULTS = {
    "ld.global.b32 %r0, [%a+16];": "ILLEGAL_ADDRESS: out of range: 4 bytes at offset 16 of the 16",
    "st.global.b32 [%a+-4], 0;": "ILLEGAL_ADDRESS: out of range: 4 bytes at offset -4",
    "ld.b32 %r0, [%b];": "ILLEGAL_ADDRESS: 0x0 is not memory",
    "ld.global.v2.b32 {%r0, %r1}, [%a+4];": "MISALIGNED_ADDRESS",
    ".local .b32 x[2]; st.local.b32 [x+8], 0;": "ILLEGAL_ADDRESS.*local bytes",
    "trap;": "LAUNCH_FAILED: trap",
    "vote.sync.any.pred %p0, 1, 1;": "lane 1 is not in its mask",
    "bar.sync 0, 64;": "deadlock",
    "mov.b32 %r0, %tid.x; barrier.sync %r0;": "deadlock",
    "mov.b32 %r0, %tid.x; setp.eq.b32 %p0, %r0, 0; @%p0 bar.sync 0; @!%p0 bar.sync 0;": "divergent",
}

REJECTED = {
    "frob.b32 %r0, %r1;": "line 12; error: unknown instruction 'frob'",
    "add.frob.s32 %r0, %r1, 1;": "unknown modifier '.frob'",
    "add.s32 %r0, %r1;": "lacks an operand",
    "add.s32 %r0, %r9, 1;": "unknown symbol '%r9'",
    "bra nowhere;": "unknown label",
    ".shared .b8 x[50000]; st.shared.b8 [x], 0;": "too much shared data",
}


@pytest.mark.parametrize("code", ANSWERS)
def test_answer(code):
    out = Array(np.uint32(123))
    launch(f"{code}; st.global.b32 [%a], %r0;", out)
    assert hex(out.numpy().item()) == hex(ANSWERS[code])


@pytest.mark.parametrize("code", FAULTS)
def test_fault(code):
    data = Array(np.zeros(4, np.int32))
    launch(code, data, block=2)
    with pytest.raises(driver.CudaError, match=FAULTS[code]):
        driver.synchronize()


@pytest.mark.parametrize("code", REJECTED)
def test_rejected(code):
    with pytest.raises(driver.CudaError, match=f"INVALID_PTX.*{REJECTED[code]}"):
        driver.load_module(ptx(code))


def test_module_must_suit_the_device_and_the_driver():
    with driver.configured(compute_capability=75, driver_version=12040):
        driver.load_module(ptx("", "8.4", "sm_75"))
        with pytest.raises(driver.CudaError, match="UNSUPPORTED_PTX_VERSION"):
            driver.load_module(ptx("", "8.5", "sm_75"))
        with pytest.raises(driver.CudaError, match="sm_80 cannot run on sm_75"):
            driver.load_module(ptx("", "8.4", "sm_80"))
        with pytest.raises(driver.CudaError, match=r"requires \.target sm_80"):
            driver.load_module(ptx("redux.sync.add.s32 %r0, 1, 1;", "8.4", "sm_75"))
