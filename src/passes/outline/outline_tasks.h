#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Moves each parallel loop into a task, and leaves a `launch`. `cpu_task.h` and `gpu_task.h` say
/// what shape a task has.
///
/// Expects: indices are lowered, and lanes or blocks chosen.
/// Ensures: slots that a task shares with the host are frame slots.
void outline_tasks(ir::Module& module, const Context& context);

}  // namespace lanewise::passes
