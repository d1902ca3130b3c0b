#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Replaces each call with its callee's body.
///
/// Expects: no recursion.
/// Ensures: the module has only its entry function.
void inline_calls(ir::Module& module);

}  // namespace lanewise::passes
