#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Replaces calls with their callees' bodies, except where that cannot end or does not pay. A
/// function stays if it closes a cycle of calls. It also stays if it is used in several places and
/// is enormous, or only computes and is of some size in a large kernel for a CPU.
/// Throws `OverLimit` if the result would still be too much to compile.
///
/// Expects: no parallel loop in or under a cycle of calls.
/// Ensures: only the entry holds parallel loops, barriers and the like. Each call that is left has
///          its `lanes` and `cycles`, and `context.is_large` is set if the kernel is.
void inline_calls(ir::Module& module, Context& context);

}  // namespace lanewise::passes
