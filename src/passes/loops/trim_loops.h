#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Moves into a loop's bounds the comparisons of its index on which all its work depends, so
/// `for i in range(capacity): if i < count[b]: ...` costs nothing for the room that is unused. A
/// comparison that repeats the loop's own end is decided too.
///
/// Expects: tasks are outlined, indices lowered, and invariants hoisted.
void trim_loops(ir::Function& function);

}  // namespace lanewise::passes
