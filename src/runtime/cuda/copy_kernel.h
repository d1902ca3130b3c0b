// The one kernel that is not compiled from the kernel language. Conversions and staging need it
// in a session on the CPU too, and it serves every dtype and rank with no compilation of ours.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/array.h"
#include "runtime/cpu/strided_copy.h"
#include "runtime/cuda/driver_abi.h"

namespace lanewise::runtime::cuda {

inline constexpr std::size_t kMaxCopyAxes = kMaxRank + 2;

struct CopyParameter {
  Address to;
  Address from;
  std::int64_t count;
  std::int32_t scalar_bytes;
  std::int32_t rank;                        ///< At least 1.
  std::array<CopyAxis, kMaxCopyAxes> axes;  ///< Innermost first.
};
static_assert(sizeof(CopyParameter) == 368);

inline constexpr const char* kCopyEntry = "copy_strided";

inline constexpr const char* kCopyPtx = R"(
.version 6.3
.target sm_50
.address_size 64

.visible .entry copy_strided(.param .align 8 .b8 plan[368])
{
  .reg .pred %p;
  .reg .b16 %half;
  .reg .b32 %block, %width, %thread, %blocks, %size, %left, %word;
  .reg .b64 %index, %step, %count, %to, %from, %rest, %next, %axis, %extent, %stride, %wide;

  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %thread, %tid.x;
  mov.u32 %blocks, %nctaid.x;
  cvt.u64.u32 %index, %thread;
  mad.wide.u32 %index, %block, %width, %index;
  mul.wide.u32 %step, %blocks, %width;
  ld.param.u64 %count, [plan+16];
  ld.param.u32 %size, [plan+24];
SCALAR:
  setp.ge.u64 %p, %index, %count;
  @%p bra DONE;
  ld.param.u64 %to, [plan];
  ld.param.u64 %from, [plan+8];
  ld.param.u32 %left, [plan+28];
  mov.b64 %axis, plan;
  mov.b64 %rest, %index;
AXIS:
  ld.param.u64 %extent, [%axis+32];
  div.u64 %next, %rest, %extent;
  mul.lo.s64 %extent, %next, %extent;
  sub.s64 %rest, %rest, %extent;
  ld.param.u64 %stride, [%axis+40];
  mad.lo.s64 %to, %rest, %stride, %to;
  ld.param.u64 %stride, [%axis+48];
  mad.lo.s64 %from, %rest, %stride, %from;
  mov.b64 %rest, %next;
  add.s64 %axis, %axis, 24;
  sub.s32 %left, %left, 1;
  setp.ne.s32 %p, %left, 0;
  @%p bra AXIS;

  setp.eq.s32 %p, %size, 1;
  @%p ld.global.u8 %half, [%from];
  @%p st.global.u8 [%to], %half;
  setp.eq.s32 %p, %size, 2;
  @%p ld.global.u16 %half, [%from];
  @%p st.global.u16 [%to], %half;
  setp.eq.s32 %p, %size, 4;
  @%p ld.global.u32 %word, [%from];
  @%p st.global.u32 [%to], %word;
  setp.eq.s32 %p, %size, 8;
  @%p ld.global.u64 %wide, [%from];
  @%p st.global.u64 [%to], %wide;
  add.s64 %index, %index, %step;
  bra SCALAR;
DONE:
  ret;
}
)";

}  // namespace lanewise::runtime::cuda
