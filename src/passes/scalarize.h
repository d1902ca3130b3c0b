#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Splits operations on vectors and matrices into operations on their components.
///
/// Expects: exits are lowered.
/// Ensures: arithmetic, atomics, slot accesses and control flow deal in scalars.
/// Leaves:  loads and stores of whole array elements, which make wide memory accesses, with the
///          `extract` and `make` ops beside them.
void scalarize(ir::Function& function);

}  // namespace lanewise::passes
