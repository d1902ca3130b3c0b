#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Marks each `for` that may run for long, so that Ctrl-C can end it. A `while` always polls.
///
/// Expects: tasks are outlined, and indices are lowered.
/// Leaves:  the loops whose speed a poll could change, which are short of body and hold no other:
///          those over a task's box, since the runtime keeps a box small, and those that step
///          through an array, since the array's size bounds them.
void poll_long_loops(ir::Function& function);

}  // namespace lanewise::passes
