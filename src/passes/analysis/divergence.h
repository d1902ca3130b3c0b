#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "ir/ir.h"

namespace lanewise::passes {

/// How a value differs from one active lane to the next: by a fixed step, with wrapping, or in no
/// known way. A step of 0 makes it uniform, and any other step linear.
using Step = std::optional<std::int64_t>;

inline constexpr Step kUniform = 0;
inline constexpr Step kVarying = std::nullopt;

/// The step of an elementwise op's result, from those of its operands. `index` is the loop's.
Step step_of_arithmetic(const ir::Op& op, std::span<const Step> operands, const ir::Value* index);

/// The step of each value when consecutive values of a parallel loop's `index` fill the lanes.
///
/// A loop that lanes leave at different times has varying results, but a counter inside it is
/// still uniform, since the lanes that remain agree on it.
class Divergence {
 public:
  Divergence(const ir::Op& loop, const ir::Value* index);
  /// For a callee, whose arguments all vary.
  explicit Divergence(const ir::Function& function);

  [[nodiscard]] Step operator[](const ir::Value* value) const;
  [[nodiscard]] bool are_uniform(ir::ValueSpan values) const;
  /// Whether lanes may take different paths through an `if`, `for` or `while`.
  [[nodiscard]] bool diverges(const ir::Op& op) const;

 private:
  void visit(const ir::Region& region);
  void visit_if(const ir::Op& op);
  void visit_loop(const ir::Op& op);
  [[nodiscard]] Step step_of(const ir::Op& op) const;

  const ir::Value* index_ = nullptr;
  /// Values from outside the loop are absent, and uniform. A slot that each lane owns is varying.
  std::unordered_map<const ir::Value*, Step> steps_;
};

}  // namespace lanewise::passes
