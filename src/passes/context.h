#pragma once

#include <string>
#include <vector>

#include "ir/ir.h"
#include "ir/target.h"

namespace lanewise::passes {

/// A decision that `kernel.report()` shows.
struct Remark {
  Site site;
  std::string text;
};

/// What passes may assume, and where they explain themselves.
struct Context {
  ir::Target target;
  bool in_order = false;          ///< Results must match running each loop's iterations in order.
  bool always_vectorize = false;  ///< Lanes are used wherever they are legal.
  bool overlapping = false;       ///< Arrays other than slots may share memory.
  bool huge = false;              ///< Dynamic arrays may reach `ir::kHugeSpan`.
  std::vector<Remark> remarks;

  /// Arrays may share memory only if they have one class. Null is that of all arrays that overlap.
  [[nodiscard]] const ir::Value* alias_class(const ir::Value* array) const {
    return overlapping && array->def == nullptr ? nullptr : array;
  }
};

}  // namespace lanewise::passes
