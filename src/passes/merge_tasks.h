#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Launches one task in place of all that equal it, as those do that come from one func called
/// with different arrays. The rest of the pipeline then does the work once.
///
/// Expects: outlined tasks.
void merge_tasks(ir::Module& module);

}  // namespace lanewise::passes
