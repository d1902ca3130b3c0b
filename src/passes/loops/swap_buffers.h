#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Where each step of a serial loop copies an array to keep its old elements, or computes the new
/// ones into a buffer and copies them back, gives the array a twin. A step reads one of the two and
/// writes the other, and only the border that it does not write is copied. After the loop, the
/// array is brought up to date if need be.
///
/// Expects: scalarised code with logical indices, simplified, and with invariants hoisted.
/// Leaves:  control ops that carry arrays, so it comes after the passes that test dependences.
void swap_buffers(ir::Function& function, Context& context);

}  // namespace lanewise::passes
