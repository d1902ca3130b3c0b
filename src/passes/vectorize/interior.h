#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/ir.h"

namespace lanewise::passes {

/// One end of a range: an invariant value plus a number.
struct Limit {
  const ir::Value* value = nullptr;  ///< Null for 0.
  std::int64_t offset = 0;
};

/// In the interior, `low <= subject < high`. An absent limit is that of the subject's type.
struct Constraint {
  const ir::Value* subject;  ///< Goes up by `step` with each iteration.
  std::int64_t step;
  std::optional<Limit> low;
  std::optional<Limit> high;
};

/// What to assume of a lane loop's interior, and what its ops come to there.
struct Interior {
  explicit Interior(const ir::Op& loop);

  std::vector<Constraint> constraints;
  /// Invariant conditions that must hold, or the interior is empty.
  std::unordered_set<const ir::Value*> requirements;
  std::vector<const ir::Value*> ordered_requirements;
  /// Comparisons, and their outcomes.
  std::unordered_map<const ir::Op*, bool> decided;
  /// Clamps and wraps, and the operand that each passes through.
  std::unordered_map<const ir::Op*, const ir::Value*> transparent;
};

}  // namespace lanewise::passes
