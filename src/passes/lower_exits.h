#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Turns break, continue and early return into flags, so that later passes see only control flow
/// with one way in and one way out. An exit sets its scope's flag; what follows runs only while the
/// flag is clear, and so do the loops in between.
///
/// Ensures: no `scope` or `exit` remains.
void lower_exits(ir::Function& function);

}  // namespace lanewise::passes
