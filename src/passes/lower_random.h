#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Spells out `ir::RandomStream`, with its state in slots. A callee that draws gets its caller's.
///
/// Expects: only the entry has parallel loops, and no parallel loop has been dropped, since streams
/// count them. Ensures: no `random` op remains.
void lower_random(ir::Module& module);

}  // namespace lanewise::passes
