#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Runs one iteration of a parallel loop in each SIMD lane. LLVM's vectoriser cannot: it needs a
/// proof of independence, and gives up on inner loops that lanes leave at different times.
///
/// Expects: outlined tasks, with indices and arithmetic lowered and dead code removed.
/// Ensures: no parallel loop remains.
void vectorize(ir::Function& function);

}  // namespace lanewise::passes
