#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Decides for each parallel loop how many iterations run at once and along which axis, and leaves
/// a remark that says why. The chosen axis becomes the last.
///
/// Expects: logical indices, with reductions found and atomics demoted.
/// Ensures: every parallel loop has `lanes`.
void choose_lanes(ir::Function& function, Context& context);

}  // namespace lanewise::passes
