// Patterns over IR values, so that a rewrite reads as algebra: `rule(x * 1, x)`.
#pragma once

#include <array>
#include <concepts>
#include <optional>
#include <tuple>
#include <type_traits>

#include "ir/ir.h"

namespace lanewise::passes::pattern {

/// The constant that is in every lane of `value`, if there is one.
inline std::optional<ir::Scalar> uniform_constant(const ir::Value* value) {
  const ir::Op* splat = value->defined_by(ir::Opcode::Splat);
  return (splat != nullptr ? splat->operands[0] : value)->constant();
}

using Bindings = std::array<ir::Value*, 5>;

/// Matches any value, and the same one wherever it appears in a pattern.
struct Variable {
  int slot;
  bool must_be_constant = false;

  bool match(ir::Value* value, Bindings& bindings) const {
    if (must_be_constant && !uniform_constant(value)) return false;
    if (bindings[slot] == nullptr) bindings[slot] = value;
    return bindings[slot] == value;
  }
};

/// Matches a constant of any dtype. For a float, 0 is +0; for an integer, -1 is all ones.
struct Literal {
  int number;

  bool match(const ir::Value* value, const Bindings& /*bindings*/) const {
    return uniform_constant(value) == ir::Scalar::from_int(value->dtype(), number);
  }
};

template <typename... Operands>
struct Node {
  ir::Opcode code;
  std::tuple<Operands...> operands;

  bool match(const ir::Value* value, Bindings& bindings) const {
    return value->def != nullptr && match_op(*value->def, bindings);
  }

  bool match_op(const ir::Op& op, Bindings& bindings) const {
    auto next = op.operands.begin();
    const auto match_all = [&](const auto&... each) {
      return (each.match(*next++, bindings) && ...);
    };
    return op.code == code && std::apply(match_all, operands);
  }
};

template <typename T>
concept Pattern =
    requires(T pattern, ir::Value* value, Bindings bindings) { pattern.match(value, bindings); };

inline Literal lift(int number) { return {number}; }
auto lift(const Pattern auto& pattern) { return pattern; }

template <typename... Operands>
auto node(ir::Opcode code, const Operands&... operands) {
  return Node<decltype(lift(operands))...>{code, {lift(operands)...}};
}

#define LW_PATTERN(function, code)        \
  template <typename A, typename B>       \
    requires Pattern<A> || Pattern<B>     \
  auto function(const A& a, const B& b) { \
    return node(ir::Opcode::code, a, b);  \
  }

LW_PATTERN(operator+, Add)
LW_PATTERN(operator-, Sub)
LW_PATTERN(operator*, Mul)
LW_PATTERN(operator/, Div)
LW_PATTERN(operator&, And)
LW_PATTERN(operator|, Or)
LW_PATTERN(operator^, Xor)
LW_PATTERN(operator<<, Shl)
LW_PATTERN(operator>>, Shr)
LW_PATTERN(operator<, Lt)
LW_PATTERN(operator<=, Le)
LW_PATTERN(operator>, Gt)
LW_PATTERN(operator>=, Ge)
LW_PATTERN(equal, Eq)
LW_PATTERN(unequal, Ne)
LW_PATTERN(min, Min)
LW_PATTERN(max, Max)
LW_PATTERN(floordiv, FloorDiv)
LW_PATTERN(truncdiv, TruncDiv)
LW_PATTERN(mod, Mod)
LW_PATTERN(rem, Rem)
LW_PATTERN(pow, Pow)

#undef LW_PATTERN

auto operator-(const Pattern auto& a) { return node(ir::Opcode::Neg, a); }
auto operator~(const Pattern auto& a) { return node(ir::Opcode::Not, a); }
auto abs(const Pattern auto& a) { return node(ir::Opcode::Abs, a); }
auto select(const Pattern auto& condition, const auto& a, const auto& b) {
  return node(ir::Opcode::Select, condition, a, b);
}

}  // namespace lanewise::passes::pattern
