#pragma once

#include "codegen/lane_builder.h"
#include "ir/opcode.h"

namespace lanewise::codegen {

/// Updates one scalar and returns what it was. Both are of the dtype's memory type.
llvm::Value* emit_atomic(LaneBuilder& b, llvm::Value* address, ir::Opcode combiner, ir::DType dtype,
                         llvm::Value* value);

}  // namespace lanewise::codegen
