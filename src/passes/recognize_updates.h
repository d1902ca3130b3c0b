#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Turns `lo = min(lo, x[i])` and `s = s + x[i]`, on one place that a parallel loop's iterations
/// share, into the atomics that their authors meant.
///
/// Expects: scalarised code, with equal indices merged, invariants hoisted and dead code removed.
void recognize_updates(ir::Function& function, const Context& context);

}  // namespace lanewise::passes
