#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "ir/ir.h"

namespace lanewise::passes {

/// Inclusive bounds, in a type wide enough for any integer dtype.
struct Interval {
  __extension__ using Bound = __int128;

  Bound low;
  Bound high;

  static Interval of(ir::DType dtype);
  [[nodiscard]] bool contains(const Interval& other) const {
    return low <= other.low && other.high <= high;
  }
};

/// What is known of integer values at one point of a function that is being built in order.
/// With lanes, an interval covers them all.
class Ranges {
 public:
  explicit Ranges(bool has_huge_arrays) : has_huge_arrays_(has_huge_arrays) {}

  /// `value` must be an integer.
  [[nodiscard]] Interval operator[](const ir::Value* value) const;
  /// The range of the integer that `op` would give, from those of its operands.
  [[nodiscard]] Interval infer(const ir::Op& op, ir::DType dtype) const;

  void narrow(const ir::Value* value, Interval interval);
  /// Narrows a u1, and what it was computed from.
  void assume(const ir::Value* condition, bool holds);

  /// `rewind` forgets what was learnt since `mark`.
  [[nodiscard]] std::size_t mark() const { return history_.size(); }
  void rewind(std::size_t mark);

 private:
  void assume_less(const ir::Value* a, const ir::Value* b, int gap);

  bool has_huge_arrays_;
  std::vector<std::optional<Interval>> known_;
  std::vector<std::pair<std::uint32_t, std::optional<Interval>>> history_;
};

}  // namespace lanewise::passes
