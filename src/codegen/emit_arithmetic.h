#pragma once

#include "codegen/lane_builder.h"
#include "ir/opcode.h"

namespace lanewise::codegen {

/// An elementwise op, other than a conversion or `select`, on operands of `dtype`. It does what
/// `ir::evaluate` does, and never makes poison.
llvm::Value* emit_arithmetic(LaneBuilder& b, ir::Opcode code, ir::DType dtype,
                             llvm::ArrayRef<llvm::Value*> operands);

}  // namespace lanewise::codegen
