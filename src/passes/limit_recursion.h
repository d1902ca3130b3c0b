#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Makes runaway recursion fail a check before it overflows the stack. A function that may recurse
/// gains a parameter, the bytes that are left, and each call takes a bound on the callee's frame
/// from them. That needs no access to the stack pointer, so it works on a GPU too.
///
/// Expects: code in its final form, since that decides the frames.
void limit_recursion(ir::Module& module, const Context& context);

}  // namespace lanewise::passes
