#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Spells out `ir::RandomStream`, with its state in slots.
///
/// Expects: calls are inlined, and no parallel loop has been dropped, since streams count them.
/// Ensures: no `random` op remains.
void lower_random(ir::Function& function);

}  // namespace lanewise::passes
