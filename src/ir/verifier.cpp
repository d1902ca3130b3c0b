#include "ir/verifier.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/typing.h"
#include "support/assert.h"

namespace lanewise::ir {
namespace {

class FunctionVerifier {
 public:
  FunctionVerifier(const Function& function, const Module& module)
      : module_(module), visible_(function.value_count()) {
    show(function.constants());
  }

  std::optional<Violation> check(const Region& region) {
    show(region.arguments);
    for (const Op* op : region.ops) {
      if (op->parent != &region) return Violation{op, "the op has the wrong parent"};
      if (std::optional<Violation> violation = check(*op)) return violation;
      show(op->results);
    }
    if (!are_visible(region.yields)) return Violation{region.parent, "a yield is out of scope"};
    hide(region.arguments);
    for (const Op* op : region.ops) hide(op->results);
    return std::nullopt;
  }

 private:
  std::optional<Violation> check(const Op& op) {
    if (!are_visible(op.operands)) return Violation{&op, "an operand is out of scope"};
    if (std::optional<std::string> fault = typing_fault(op, module_)) return Violation{&op, *fault};
    if (op.code == Opcode::Exit) {
      const Op* loop = enclosing(op, Opcode::Parallel);
      if (loop != nullptr && !is_defined_inside(*op.operands[0], *loop)) {
        return Violation{&op, "the exit leaves a parallel loop"};
      }
    }
    for (const Region* region : op.regions) {
      if (region->parent != &op) return Violation{&op, "a region has the wrong parent"};
      if (std::optional<Violation> violation = check(*region)) return violation;
    }
    return std::nullopt;
  }

  void show(const Values& values) {
    for (const Value* value : values) visible_[value->id] = value;
  }

  void hide(const Values& values) {
    for (const Value* value : values) visible_[value->id] = nullptr;
  }

  /// Comparing pointers also catches a value of another function.
  [[nodiscard]] bool are_visible(const Values& values) const {
    return std::ranges::all_of(values, [&](const Value* value) {
      return value != nullptr && value->id < visible_.size() && visible_[value->id] == value;
    });
  }

  const Module& module_;
  std::vector<const Value*> visible_;
};

}  // namespace

std::optional<Violation> find_violation(const Module& module) {
  for (const auto& function : module.functions) {
    auto violation = FunctionVerifier(*function, module).check(function->body());
    if (violation) return violation;
  }
  return std::nullopt;
}

void verify(const Module& module, std::string_view author) {
  const std::optional<Violation> violation = find_violation(module);
  if (!violation) return;
  const Op* op = violation->op;
  LW_UNREACHABLE(fmt::format("{} made bad IR: {} (site {}): {}", author,
                             op != nullptr ? spelling(op->code) : "return",
                             op != nullptr ? op->site : kNoSite, violation->message));
}

}  // namespace lanewise::ir
