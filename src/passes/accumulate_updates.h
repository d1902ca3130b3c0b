#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Where a loop within a parallel loop keeps updating one element, as in `force[i] += pull(j)`,
/// totals the updates in a variable and applies one atomic after that loop. The loop must do
/// nothing else with the array, and must not use what the atomics return. Floats must be `fast`.
///
/// Expects: scalarised code, with invariants hoisted and reductions found.
void accumulate_updates(ir::Function& function, const Context& context);

}  // namespace lanewise::passes
