#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "ir/builder.h"

namespace lanewise::ir {

/// A value with the builder that extends it, so that passes can write formulas as formulas.
/// A C++ number takes the type of the `Expr` that it meets.
class Expr {
 public:
  Expr(Builder& builder, Value* value) : builder_(&builder), value_(value) {}

  operator Value*() const { return value_; }  // NOLINT(*-explicit-*)
  Value* operator->() const { return value_; }
  [[nodiscard]] Builder& builder() const { return *builder_; }

  /// `other`, as an `Expr` of this one's type.
  template <typename T>
  [[nodiscard]] Expr like(T other) const {
    if constexpr (std::is_floating_point_v<T>) {
      return {*builder_, builder_->real(value_->type, other)};
    } else if constexpr (std::is_integral_v<T>) {
      return {*builder_, builder_->integer(value_->type, static_cast<std::int64_t>(other))};
    } else {
      return {*builder_, other};
    }
  }

  /// The elementwise op, with this as its first operand.
  template <typename... Rest>
  [[nodiscard]] Expr apply(Opcode code, Rest... rest) const {
    return {*builder_, builder_->apply(code, {value_, like(rest)...})};
  }

  [[nodiscard]] Expr cast(DType dtype) const { return {*builder_, builder_->cast(value_, dtype)}; }
  [[nodiscard]] Expr bitcast(DType dtype) const {
    return {*builder_, builder_->bitcast(value_, dtype)};
  }

 private:
  Builder* builder_;
  Value* value_;
};

template <typename A, typename B>
concept MeetsExpr = std::same_as<A, Expr> || std::same_as<B, Expr>;

/// The one of two operands that is an `Expr`.
template <typename A, typename B>
Expr leader(A a, B b) {
  if constexpr (std::same_as<A, Expr>) {
    return a;
  } else {
    return b;
  }
}

#define LW_EXPR_BINARY(function, code)                  \
  template <typename A, typename B>                     \
    requires MeetsExpr<A, B>                            \
  Expr function(A a, B b) {                             \
    return leader(a, b).like(a).apply(Opcode::code, b); \
  }

LW_EXPR_BINARY(operator+, Add)
LW_EXPR_BINARY(operator-, Sub)
LW_EXPR_BINARY(operator*, Mul)
LW_EXPR_BINARY(operator/, Div)
LW_EXPR_BINARY(operator&, And)
LW_EXPR_BINARY(operator|, Or)
LW_EXPR_BINARY(operator^, Xor)
LW_EXPR_BINARY(operator<<, Shl)
LW_EXPR_BINARY(operator>>, Shr)
LW_EXPR_BINARY(operator<, Lt)
LW_EXPR_BINARY(operator<=, Le)
LW_EXPR_BINARY(operator>, Gt)
LW_EXPR_BINARY(operator>=, Ge)
LW_EXPR_BINARY(equal, Eq)
LW_EXPR_BINARY(unequal, Ne)
LW_EXPR_BINARY(min, Min)
LW_EXPR_BINARY(max, Max)

#undef LW_EXPR_BINARY

inline Expr operator-(Expr a) { return a.apply(Opcode::Neg); }
inline Expr operator~(Expr a) { return a.apply(Opcode::Not); }
inline Expr abs(Expr a) { return a.apply(Opcode::Abs); }

template <typename A, typename B>
  requires MeetsExpr<A, B>
Expr select(Expr condition, A a, B b) {
  const Expr arm = leader(a, b);
  return condition.apply(Opcode::Select, arm.like(a), arm.like(b));
}

}  // namespace lanewise::ir
