#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Marks a task's reads of arrays that it never writes, which a GPU may serve from a cache that
/// does not track writes.
void mark_read_only(ir::Function& function, const Context& context);

}  // namespace lanewise::passes
