// What a control op takes, passes to its regions, has them yield and gives in one position is a
// channel. Channels come last in each of those lists, after conditions, bounds and indices.
#pragma once

#include <cstddef>

#include "ir/ir.h"

namespace lanewise::ir {

class Channel {
 public:
  /// That of a control op's result, or of an argument of one of its regions.
  explicit Channel(const Value& member);

  /// False if the value was a loop's index.
  [[nodiscard]] bool exists() const { return from_end_ <= owner_->results.size(); }
  /// Its value among the op's operands or results, or a region's arguments or yields.
  [[nodiscard]] Value* in(ValueSpan values) const { return values[values.size() - from_end_]; }
  /// What a loop starts with, or what a branch's first arm yields.
  [[nodiscard]] Value* first_source() const;
  /// What a loop's body or a branch's second arm yields.
  [[nodiscard]] Value* second_source() const;

 private:
  const Op* owner_;
  std::size_t from_end_;
};

/// The operands that are in no channel.
ValueSpan fixed_operands(const Op& op);

/// False for the test of a `while`, which yields only its condition.
bool yields_channels(const Region& region);

/// Whether it is a control op with an array in some channel.
bool carries_arrays(const Op& op);

}  // namespace lanewise::ir
