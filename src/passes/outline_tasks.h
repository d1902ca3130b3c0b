#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Moves each parallel loop into a task, and leaves a `launch`. A task runs its box as nested `for`
/// loops around one parallel loop over the last axis, and returns its share of each reduction.
///
/// Expects: one function, with indices lowered and lanes chosen.
/// Ensures: slots that a task shares with the host are frame slots.
void outline_tasks(ir::Module& module, const Context& context);

}  // namespace lanewise::passes
