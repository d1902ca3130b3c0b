#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Replaces a parallel loop's atomics on a fixed place with `reduce` ops on a new slot, which will
/// live in registers, and one atomic after the loop. The loop must do nothing else with that array,
/// and must not use what the atomics return. Float sums are totalled in f64. A loop of one
/// iteration has nothing to combine, and keeps the order and rounding of its updates.
///
/// Expects: scalarised code, with invariants hoisted and dead code removed.
void find_reductions(ir::Function& function, const Context& context);

}  // namespace lanewise::passes
