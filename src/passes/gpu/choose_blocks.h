#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Decides for each parallel loop how it runs on a GPU, and leaves a remark. Axes are nested as
/// memory is, so that neighbouring threads touch neighbouring addresses, unless the program can
/// tell which thread runs which iteration.
///
/// Expects: logical indices, with reductions found and atomics demoted.
/// Ensures: every parallel loop has a block size, which is 1 if it must run on one thread.
void choose_blocks(ir::Function& function, Context& context);

}  // namespace lanewise::passes
