#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Takes the liberties that `fast` allows: fuses a product into the sum that alone uses it, and
/// multiplies by the reciprocal of a divisor that is a constant, or is shared by several
/// divisions. One that feeds a rounding stays exact, so `int(x / 0.1)` finds the right cell.
/// On a CPU, an `rsqrt` stays `fast`, and so starts from an estimate, only in an inner loop.
///
/// LLVM is given no such liberty. It would choose differently in different copies of a loop, and an
/// iteration's result would depend on where it fell.
///
/// Expects: scalarised code, with dead code removed.
void relax_floats(ir::Function& function, const Context& context);

}  // namespace lanewise::passes
