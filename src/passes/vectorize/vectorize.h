#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Runs one iteration of a parallel loop in each SIMD lane. LLVM's vectoriser cannot: it needs a
/// proof of independence, and gives up on inner loops that lanes leave at different times.
/// A call that lanes make goes to a version of the callee with lanes, which takes their mask.
///
/// Expects: outlined tasks, with indices and arithmetic lowered and dead code removed.
/// Ensures: no parallel loop remains.
void vectorize(ir::Module& module, Context& context);

}  // namespace lanewise::passes
