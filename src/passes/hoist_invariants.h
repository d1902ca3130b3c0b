#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Moves ops out of the loops that do not define their operands. Runs ahead of LLVM so that other
/// passes can tell what is invariant, and because LLVM does not know which arrays are distinct.
///
/// Ensures: no pure invariant op remains in a loop, except costly ones under a branch.
/// Leaves:  reads under a branch, in a `while`, or of an array that the loop may write. A read that
///          moves is predicated on its loop running. None leaves a task for the host.
void hoist_invariants(ir::Function& function, const Context& context);

}  // namespace lanewise::passes
