#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Replaces an `if` that does only a little arithmetic with both its arms and a `select`. That is
/// cheaper than a branch on lanes, and turns `a and b` into one condition that passes can take
/// apart.
///
/// Expects: scalarised code.
void flatten_branches(ir::Function& function);

}  // namespace lanewise::passes
