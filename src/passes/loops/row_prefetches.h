#pragma once

#include <unordered_set>

#include "ir/ir.h"

namespace lanewise::passes {

/// Chooses the arrays whose next row is fetched while an outermost loop works on the current one.
class RowPrefetches {
 public:
  /// A core follows a row by itself once it has begun, so a second line gains nothing.
  static constexpr int kLinesAhead = 1;

  explicit RowPrefetches(const ir::Op& loop) : loop_(loop) {}

  /// `term` is the part of an access's offset that the loop decides. Gives the distance to the next
  /// row if that deserves a prefetch and the array has none yet, and otherwise null.
  const ir::Value* add(const ir::Op& access, const ir::Value* term);

 private:
  const ir::Op& loop_;
  std::unordered_set<const ir::Value*> fetched_;
};

}  // namespace lanewise::passes
