#pragma once

#include <span>
#include <vector>

#include "ir/ir.h"
#include "passes/analysis/dependence.h"

namespace lanewise::passes {

/// Neighbouring parallel loops over one box, in which no point depends on another. So a few points
/// can go through all of the loops before the next few start.
class SweepChain {
 public:
  /// The longest that begins with the first of `ops`.
  SweepChain(std::span<ir::Op* const> ops, const Dependences& dependences);

  std::vector<const ir::Op*> sweeps;
  std::vector<const ir::Op*> between;  ///< These can go ahead of the first sweep.

  /// Whether one sweep writes a line of elements for each point, and a later one reads it.
  [[nodiscard]] bool hands_on_lines() const;
  /// The arrays, made in the sweeps' own region, of which each point uses only its own part, and
  /// which nothing else uses. `uses` is from `count_uses`.
  [[nodiscard]] std::vector<const ir::Value*> temporaries(const std::vector<int>& uses) const;

 private:
  struct Use {
    Touch touch;
    const ir::Op* sweep;
  };

  bool join(const ir::Op& sweep, const Dependences& dependences);
  static bool stay_with_point(const Use& a, const Use& b);

  std::vector<Use> uses_;
};

}  // namespace lanewise::passes
