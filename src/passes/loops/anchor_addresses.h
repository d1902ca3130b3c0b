#pragma once

#include "ir/ir.h"

namespace lanewise::passes {

/// Moves the terms of an offset that outer loops decide into a view, which can then leave the inner
/// loops, so `x[i, j]` is a row's address and `j`. Where the outermost loop works at length on one
/// row of each array, the row's view has the next row fetched meanwhile: a core follows only so
/// many streams by itself, and none across pages.
///
/// Expects: lanes are in place, and invariants hoisted.
/// Ensures: a view's immediate counts the cache lines to prefetch, one stride past its start.
/// Leaves:  offsets of i32, whose terms may have wrapped, and accesses with lanes.
void anchor_addresses(ir::Function& function);

}  // namespace lanewise::passes
