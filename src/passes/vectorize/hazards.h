#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// A reason why a parallel loop must run its iterations one after another on each thread.
struct Hazard {
  std::string reason;
  bool needs_one_thread = false;
};

/// `uses` is from `ir::count_uses`.
std::optional<Hazard> find_hazard(const ir::Op& loop, const std::vector<int>& uses,
                                  const Context& context);

}  // namespace lanewise::passes
