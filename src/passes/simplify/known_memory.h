#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// What each address is known to hold at one point of a function that is being built in order.
class KnownMemory {
 public:
  explicit KnownMemory(const Context& context) : context_(context) {}

  /// An array, an offset and a predicate.
  using Address = std::tuple<const ir::Value*, const ir::Value*, const ir::Value*>;

  /// Null if nothing is known.
  [[nodiscard]] ir::Value* find(const Address& address);
  void remember(const Address& address, ir::Value* value);
  /// Forgets all that a write to `array` may change.
  void clobber(const ir::Value* array) { ++version_of(array); }

  void clobber_all() {
    for (auto& [array, version] : versions_) ++version;
  }

  /// `rewind` forgets the values remembered since `mark`, which go out of scope with their region.
  [[nodiscard]] std::size_t mark() const { return history_.size(); }
  void rewind(std::size_t mark);

 private:
  struct Content {
    ir::Value* value = nullptr;
    std::uint64_t version = 0;
  };

  std::uint64_t& version_of(const ir::Value* array);

  const Context& context_;
  std::map<Address, Content> contents_;
  std::vector<std::pair<Address, Content>> history_;
  std::unordered_map<const ir::Value*, std::uint64_t> versions_;
};

}  // namespace lanewise::passes
