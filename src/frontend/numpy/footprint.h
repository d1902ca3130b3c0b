#pragma once

#include <set>
#include <vector>

#include "ir/ir.h"

namespace lanewise::frontend::numpy {

/// Whether this is the only name of its memory, given that arguments do not overlap.
bool is_distinct(const ir::Function& function, const ir::Value* root);

/// The arrays that some ops read and write, by their roots. It tells whether ops that are already
/// built can be moved. Checks do not count, since an exception leaves arrays unspecified.
struct Footprint {
  Footprint() = default;
  explicit Footprint(const ir::Op& op) { add(op); }

  /// With the ops nested in it.
  void add(const ir::Op& op);
  [[nodiscard]] bool commutes_with(const Footprint& other, const ir::Function& function) const;

  std::set<const ir::Value*> reads;
  std::set<const ir::Value*> writes;
};

/// The ops among which a rewrite looks for an earlier step, latest first. They are few, which keeps
/// the search linear.
std::vector<ir::Op*> latest_ops(const ir::Region& region);

}  // namespace lanewise::frontend::numpy
