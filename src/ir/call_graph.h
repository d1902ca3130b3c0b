// Questions about who calls or launches whom. Each answer is indexed by function.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "ir/ir.h"

namespace lanewise::ir {

class CallGraph {
 public:
  explicit CallGraph(const Module& module);

  /// Once for each call or launch.
  std::vector<std::vector<std::int64_t>> callees;
  std::vector<std::vector<std::int64_t>> callers;
  /// The functions that the entry uses, and itself. Each follows its callees, but for those that
  /// close a cycle.
  std::vector<std::int64_t> bottom_up;
  /// Every cycle of calls has such a function.
  std::vector<bool> closes_cycle;

  /// Adds each function that calls a marked one, however indirectly.
  [[nodiscard]] std::vector<bool> with_callers(std::vector<bool> marked) const;
  /// The functions in or under which some op passes the test.
  [[nodiscard]] std::vector<bool> reaching(const std::function<bool(const Op&)>& test) const;

 private:
  const Module& module_;
};

/// Keeps the order of the rest, and renumbers the calls.
void remove_unused_functions(Module& module);

}  // namespace lanewise::ir
