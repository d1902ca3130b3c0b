#include "passes/vectorize/interior.h"

#include <array>
#include <bit>

#include "passes/analysis/divergence.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// A constant up to this is taken to mark the low border, as in `i < 3`.
constexpr double kMaxBorder = 16;

enum class Border : std::uint8_t { Unknown, Low, High };

/// A wrong guess is harmless: it only sends iterations to the general copy.
Border border_at(const Value* bound) {
  if (const std::optional<Scalar> constant = bound->constant()) {
    return constant->as_float() <= kMaxBorder ? Border::Low : Border::High;
  }
  const Op* op = bound->def;
  if (op == nullptr) return Border::Unknown;
  if (op->code == Opcode::Extent || op->code == Opcode::Sub) return Border::High;
  if (op->code == Opcode::Add && op->operands[1]->constant_int().value_or(0) < 0)
    return Border::High;
  return op->code == Opcode::Cast ? border_at(op->operands[0]) : Border::Unknown;
}

Opcode mirrored(Opcode code) {
  using enum Opcode;
  if (code == Lt || code == Gt) return code == Lt ? Gt : Lt;
  if (code == Le || code == Ge) return code == Le ? Ge : Le;
  return code;
}

class Finder {
 public:
  Finder(const Op& loop, Interior& interior) : loop_(loop), interior_(interior) {
    steps_[index()] = 1;
    walk_inside(loop, [&](const Op& op) {
      if (op.code == Opcode::Guard) require(op.operands[0]);
      if (is_elementwise(op.code) && is_integer(op.operands[0]->dtype())) visit(op);
    });
  }

 private:
  [[nodiscard]] const Value* index() const { return loop_.regions[0]->arguments[0]; }

  /// Unlike `Divergence`, this calls a value uniform only if it comes from outside the loop.
  [[nodiscard]] Step step_of(const Value* value) const {
    if (!is_defined_inside(*value, loop_)) return kUniform;
    const auto found = steps_.find(value);
    return found == steps_.end() ? kVarying : Step(found->second);
  }

  void require(const Value* condition) {
    if (!is_defined_inside(*condition, loop_)) {
      if (interior_.requirements.insert(condition).second)
        interior_.ordered_requirements.push_back(condition);
    } else if (const Op* both = condition->defined_by(Opcode::And)) {
      for (const Value* part : both->operands) require(part);
    }
  }

  void visit(const Op& op) {
    std::array<Step, 3> steps;
    for (std::size_t k = 0; k < op.operands.size(); ++k) steps[k] = step_of(op.operands[k]);
    const Step step = step_of_arithmetic(op, std::span(steps).first(op.operands.size()), index());
    if (step && *step != 0) steps_[op.result()] = *step;
    if (op.operands.size() != 2) return;
    for (const std::size_t k : {0, 1}) {
      if (steps[k].value_or(0) == 0 || steps[1 - k] != kUniform) continue;
      const Constraint constraint{op.operands[k], steps[k].value_or(0)};
      const Value* bound = op.operands[1 - k];
      if (rule_of(op.code) == Rule::Compare) {
        decide(op, k == 0 ? op.code : mirrored(op.code), constraint, bound);
      } else if (op.code == Opcode::Min || op.code == Opcode::Max || (k == 0 && is_wrap(op))) {
        see_through(op, constraint, bound);
      }
    }
  }

  /// `i % 3` is a pattern, not a border.
  static bool is_wrap(const Op& op) {
    if (op.code == Opcode::And) {  // This is what `%` by a power of two has become.
      const std::int64_t mask = op.operands[1]->constant_int().value_or(0);
      // A bare index that still has its mask runs far beyond it, as in `table[i & 255]`.
      if (op.operands[0]->def == nullptr) return false;
      if (mask <= 0 || !std::has_single_bit(static_cast<Word>(mask) + 1)) return false;
    } else if (op.code != Opcode::Mod && op.code != Opcode::Rem) {
      return false;
    }
    return border_at(op.operands[1]) == Border::High;
  }

  void decide(const Op& op, Opcode code, Constraint constraint, const Value* bound) {
    using enum Opcode;
    // An unsigned comparison is a bounds check.
    const Border border = is_signed_integer(bound->dtype()) ? border_at(bound) : Border::High;
    if (border == Border::Unknown) return;
    if (border == Border::Low) {
      constraint.low = Limit{bound, code == Lt || code == Ge ? 0 : 1};
      interior_.decided[&op] = code == Gt || code == Ge || code == Ne;
    } else {
      constraint.high = Limit{bound, code == Le || code == Gt ? 1 : 0};
      interior_.decided[&op] = code == Lt || code == Le || code == Ne;
    }
    interior_.constraints.push_back(constraint);
  }

  void see_through(const Op& op, Constraint constraint, const Value* bound) {
    if (op.code == Opcode::Max) {
      if (border_at(bound) != Border::Low) return;
      constraint.low = Limit{bound};
    } else {
      if (border_at(bound) != Border::High) return;
      constraint.high = Limit{bound, op.code == Opcode::Min || op.code == Opcode::And ? 1 : 0};
      if (op.code != Opcode::Min) constraint.low = Limit{};
    }
    interior_.constraints.push_back(constraint);
    interior_.transparent[&op] = constraint.subject;
    steps_[op.result()] = constraint.step;
  }

  const Op& loop_;
  Interior& interior_;
  std::unordered_map<const Value*, std::int64_t> steps_;
};

}  // namespace

Interior::Interior(const Op& loop) { Finder(loop, *this); }

}  // namespace lanewise::passes
