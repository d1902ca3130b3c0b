#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Joins neighbouring independent parallel loops that run over one box and share an array, if each
/// iteration of the second depends on no iteration of the first but its own. Several statements
/// then take one sweep of memory, and what one stores reaches the next in a register.
///
/// Expects: scalarised code with logical indices, simplified.
/// Leaves:  arrays that are no longer read, and nests of parallel loops, which choose their own
///          lanes. A nest takes in only a few cheap ops that follow it.
void fuse_loops(ir::Function& function, Context& context);

}  // namespace lanewise::passes
