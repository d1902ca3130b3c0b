#pragma once

#include <vector>

#include "ir/ir.h"
#include "passes/analysis/dependence.h"

namespace lanewise::passes {

/// A place where an array and its twin can trade roles. Between the `alloc` of `buffer` and the end
/// of its region, the buffer lives in whichever of the two the array does not.
struct SwapSite {
  const ir::Op* steps = nullptr;  ///< The serial loop that the twin lasts for.
  const ir::Value* array = nullptr;
  const ir::Value* buffer = nullptr;
  const ir::Op* copy = nullptr;   ///< The store that copies between the two, which goes away.
  const ir::Op* sweep = nullptr;  ///< The parallel loop that writes a box of the array.
  /// What that adds to each of its indices; null for nothing.
  std::vector<const ir::Value*> shifts{};

  /// Whether the buffer holds the old elements, rather than the new ones.
  [[nodiscard]] bool is_snapshot() const { return copy->operands[0] == buffer; }
};

/// No two have one array, and none has another's buffer as its array.
std::vector<SwapSite> find_swap_sites(const ir::Function& function, const Dependences& dependences);

}  // namespace lanewise::passes
