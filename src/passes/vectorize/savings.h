#pragma once

#include "passes/vectorize/interior.h"

namespace lanewise::passes {

/// What a lane loop would gain from a copy of its body for the interior.
struct Savings {
  bool are_negligible = false;
  int accesses = 0;  ///< Those that differ between lanes.
  bool moves_aggregates = false;
  bool has_loop = false;
};

Savings estimate_savings(const ir::Op& loop, const Interior& interior);

}  // namespace lanewise::passes
