#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Drops ops, results and carried values that nothing observable depends on.
///
/// Leaves:  loads that may have to report an index, and `while` loops, which may never end.
void remove_dead_code(ir::Function& function);

}  // namespace lanewise::passes
