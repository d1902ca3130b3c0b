#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Splits a task's lane loop into an interior and its edges. The interior is the stretch, found
/// before the loop, where every index that follows the loop's own is in bounds, and where tests for
/// the border, clamps and wraps all go the usual way. Its copy of the body has none of them, and a
/// whole number of lane groups, so it needs no masks. Both edges share one general copy, which
/// is marked rare if it is large. A loop that would gain next to nothing stays whole.
///
/// Where indices come from data, as in a particle's stencil, each group of lanes first tests them
/// all, and takes the interior's copy only if they pass and the task got the arrays that it
/// claimed.
///
/// Expects: outlined tasks, with indices lowered and invariants hoisted.
/// Ensures: iterations keep their order.
void split_interior(ir::Function& function, const Context& context);

}  // namespace lanewise::passes
