#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Makes i64 the indices of unchecked accesses in scalar loops. Only lanes gain from narrow
/// offsets, and only wide ones can be regrouped freely, as `anchor_addresses` does. A sum is
/// widened term by term where it could not wrap and still be in range.
///
/// Expects: logical indices, with lanes chosen and guards hoisted.
void widen_subscripts(ir::Function& function, const Context& context);

}  // namespace lanewise::passes
