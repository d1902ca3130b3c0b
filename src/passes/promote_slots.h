#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Keeps locals in SSA values in place of memory. What a branch or loop assigns becomes its result.
/// Runs ahead of LLVM so that the vectoriser can tell which locals are uniform.
///
/// Expects: scalarised code.
/// Leaves:  slots that are indexed at run time, written by a parallel loop that they outlive, or
///          written by the condition of a `while` that they outlive.
void promote_slots(ir::Function& function);

}  // namespace lanewise::passes
