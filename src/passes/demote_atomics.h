#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Turns an atomic into a load, an op and a store where no other iteration can interfere: in serial
/// code, on an iteration's own slot, and on elements that belong to one iteration, as in `x[i] +=
/// 1`.
///
/// Expects: scalarised code, with equal indices merged and invariants hoisted.
void demote_atomics(ir::Function& function, const Context& context);

}  // namespace lanewise::passes
