#pragma once

#include <cstdint>
#include <functional>

#include "frontend/context.h"

namespace lanewise::frontend {

/// Whether control can reach the end of a statement. Nothing after one that leaves is compiled.
enum class Flow : std::uint8_t { Continues, Leaves };

/// Where `break`, `continue` or `return` goes.
///
/// Every jump is built as an `exit`. If a label's only jump turns out to be the last op it
/// encloses, both vanish. So an unconditional jump acts at compile time, and only code that needs a
/// `scope` has one.
class Label {
 public:
  explicit Label(Context& context) : context_(context) {}

  /// Walks `body` with this label at its end. If a scope is needed, `before_scope` runs after the
  /// body, and what it builds lands ahead of the scope.
  Flow enclose(const std::function<Flow()>& body, const std::function<void()>& before_scope = {});
  ir::Op* jump();

 private:
  Context& context_;
  ir::Region* region_ = nullptr;
  ir::Op* last_jump_ = nullptr;
  int jumps_ = 0;
};

}  // namespace lanewise::frontend
