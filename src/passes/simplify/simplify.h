#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Folds constants, applies algebraic rules, decides comparisons from integer ranges and enclosing
/// conditions, merges equal ops, and reuses values that were just read or written. No rule changes
/// a result, fast or not, except for the sign of a zero under `fast`.
///
/// Expects: scalarised code.
/// Ensures: a commutative op has its constant second. Dead code is removed.
void simplify(ir::Function& function, const Context& context);

}  // namespace lanewise::passes
