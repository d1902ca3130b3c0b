#pragma once

#include <functional>

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Runs `pass` on each function, with a context for that function, and on several threads if the
/// module is large enough. Remarks come out in the order of the functions.
void for_each_function(ir::Module& module, Context& context,
                       const std::function<void(ir::Function&, Context&)>& pass);

}  // namespace lanewise::passes
