#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Separates memory from shape, so that shapes become plain numbers. An `alloc` becomes a flat one
/// and a view of it. A control op carries an array as a bare address (an array with no axes) and
/// the extents and strides that its type leaves open.
///
/// Expects: calls are inlined.
/// Ensures: no view is of a view, and only parameters are asked for an `extent` or `stride`. No
///          `overlaps` remains. `context.carries_arrays` is set if any op carries one.
void lower_arrays(ir::Module& module, Context& context);

}  // namespace lanewise::passes
