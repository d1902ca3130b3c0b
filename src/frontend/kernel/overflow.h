#pragma once

#include "frontend/context.h"

namespace lanewise::frontend::kernel {

/// In debug mode, prints a report at run time if `a op b`, which gave `result`, is a sum,
/// difference, product or left shift of integer scalars that wrapped. The kernel goes on.
void report_overflow(Context& context, Syntax op, ir::Value* a, ir::Value* b, ir::Value* result);

}  // namespace lanewise::frontend::kernel
