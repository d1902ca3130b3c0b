#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Replaces the elementary functions of f32 and halves with inline formulas, which fill lanes where
/// a call to the C library would take them one at a time. Results are within 4 ulp.
///
/// Expects: scalarised code.
/// Leaves:  f64 functions, and a rare branch to the C library for arguments that a formula omits.
void expand_math(ir::Function& function, const Context& context);

}  // namespace lanewise::passes
