#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Gives each block a copy, in shared memory, of a small array that a task only updates, such as a
/// histogram, and merges what changed at the end. Atomics on a few addresses in global memory would
/// make the whole card take turns. Of a dynamic array of one axis, the start is copied.
///
/// Expects: tasks are outlined.
/// Leaves:  arrays that the task reads or that may overlap, updates whose old value is used, and
///          tasks whose threads cooperate, call or may end early.
void update_in_blocks(ir::Module& module, const Context& context);

}  // namespace lanewise::passes
