#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Unrolls short serial loops with constant bounds. Runs ahead of LLVM because `v[k]` in such a
/// loop would otherwise keep `v` in memory.
void unroll_loops(ir::Function& function);

}  // namespace lanewise::passes
