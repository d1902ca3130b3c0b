#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Makes once, ahead of a `for`, an array of one size that each iteration makes and then drops.
///
/// Expects: arrays are lowered, invariants hoisted, and nests flattened. Until then, an `alloc` in
///          a loop is what shows that its iterations do not share the array.
/// Leaves:  those of a loop that makes many, which would otherwise all be held at once.
void hoist_arrays(ir::Function& function, Context& context);

}  // namespace lanewise::passes
