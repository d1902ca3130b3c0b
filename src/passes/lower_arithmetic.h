#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Spells out the ops that no machine has: `floordiv`, `mod` and `powi`.
///
/// Expects: scalarised code.
void lower_arithmetic(ir::Function& function);

}  // namespace lanewise::passes
