#pragma once

#include "codegen/lane_builder.h"
#include "ir/opcode.h"

namespace lanewise::codegen {

/// Updates one scalar and returns what it was. Both are of the dtype's memory type.
llvm::Value* emit_atomic(LaneBuilder& b, llvm::Value* address, ir::Opcode combiner, ir::DType dtype,
                         llvm::Value* value);

/// Does a `swap` with these `values`, and returns what the scalar was. All are of the memory type.
llvm::Value* emit_atomic_swap(LaneBuilder& b, llvm::Value* address, ir::DType dtype,
                              const Parts& values);

}  // namespace lanewise::codegen
