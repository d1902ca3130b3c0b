#pragma once

#include "codegen/lane_builder.h"

namespace lanewise::codegen {

/// 1 / sqrt(x) of an f32, within 4 ulp, from the processor's estimate; or null if it has none.
/// Unless the target has masks, as AVX-512 does, `x` must not be denormal.
llvm::Value* emit_rsqrt_estimate(LaneBuilder& b, llvm::Value* x);

}  // namespace lanewise::codegen
