// The limits that keep the compiler's own time, memory and stack in bounds. docs/guarantees.md
// states them.
#pragma once

#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "ir/call_graph.h"
#include "ir/ir.h"
#include "support/compile_error.h"

namespace lanewise::ir {

/// In one vector or matrix, and so in one local array.
inline constexpr int kMaxComponents = 1 << 16;

/// Passes know sites only by number, so whoever has their table completes the message.
class OverLimit : public std::exception {
 public:
  OverLimit(Site site, std::string reason, const char* help)
      : site_(site), reason_(std::move(reason)), help_(help) {}
  [[nodiscard]] const char* what() const noexcept override { return reason_.c_str(); }
  [[nodiscard]] CompileError located(const SiteTable& sites) const {
    return CompileError(CompileError::Kind::General, sites[site_].span, reason_).help(help_);
  }

 private:
  Site site_;
  std::string reason_;
  const char* help_;
};

/// Throws `OverLimit` if the code would be too large or nest too deeply once calls are inlined,
/// exits are lowered and vectors are split. It builds nothing, so it is quick however much code
/// that would be. `is_kept` marks the functions that calls will still reach.
void check_limits(const Module& module, const CallGraph& graph, const std::vector<bool>& is_kept);

}  // namespace lanewise::ir
