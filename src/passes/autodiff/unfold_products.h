#pragma once

#include "ir/ir.h"

namespace lanewise::passes::autodiff {

/// Gives each real `matmul` that scales, accumulates or writes a parameter an array of its own, and
/// a loop that does the rest. Then only the plain product needs a rule.
void unfold_products(ir::Function& function);

}  // namespace lanewise::passes::autodiff
