#pragma once

#include "codegen/lane_builder.h"

namespace lanewise::codegen {

/// Does what `ir::Scalar::cast` does.
llvm::Value* emit_cast(LaneBuilder& b, llvm::Value* value, ir::DType from, ir::DType to);

}  // namespace lanewise::codegen
