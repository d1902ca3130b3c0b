// Elementary functions of f32, as straight-line IR. Each reduces its argument to a short interval
// and evaluates a polynomial there. The coefficients minimise the largest relative error over that
// interval (Lawson's algorithm), rounded to f32 one at a time from the lowest, refitting the rest.
#pragma once

#include <initializer_list>
#include <optional>

#include "ir/expr.h"

namespace lanewise::passes {

struct Formula {
  ir::Expr value;
  /// Where this is false, `value` is wrong and the C library must answer.
  std::optional<ir::Expr> is_valid;
};

class Formulas {
 public:
  explicit Formulas(bool has_fma) : has_fma_(has_fma) {}

  // trigonometry.cpp
  [[nodiscard]] Formula sin(ir::Expr x) const;
  [[nodiscard]] Formula cos(ir::Expr x) const;
  [[nodiscard]] Formula tan(ir::Expr x) const;
  [[nodiscard]] Formula asin(ir::Expr x) const;
  [[nodiscard]] Formula acos(ir::Expr x) const;
  [[nodiscard]] Formula atan2(ir::Expr y, ir::Expr x) const;

  // exponentials.cpp
  [[nodiscard]] Formula exp(ir::Expr x) const;
  [[nodiscard]] Formula log(ir::Expr x) const;
  [[nodiscard]] Formula tanh(ir::Expr x) const;
  [[nodiscard]] Formula pow(ir::Expr x, ir::Expr y) const;

 private:
  /// Adding this to an f32 below 2^22 rounds it to an integer, which lands in the low bits.
  static constexpr double kRounder = 0x1.8p23;

  template <typename B, typename C>
  [[nodiscard]] ir::Expr multiply_add(ir::Expr a, B b, C c) const {
    return has_fma_ ? a.apply(ir::Opcode::Fma, b, c) : (a * b) + c;
  }

  /// The lowest coefficient comes first.
  [[nodiscard]] ir::Expr polynomial(ir::Expr x, std::initializer_list<double> coefficients) const {
    const double* next = coefficients.end();
    ir::Expr sum = x.like(*--next);
    while (next != coefficients.begin()) sum = multiply_add(sum, x, *--next);
    return sum;
  }

  /// x + x^3 p(x^2)
  [[nodiscard]] ir::Expr odd_series(ir::Expr x, std::initializer_list<double> coefficients) const {
    const ir::Expr square = x * x;
    const ir::Expr cube = square * x;
    return multiply_add(cube, polynomial(square, coefficients), x);
  }

  /// `x`, negated if the top bit of the u32 `bits` is set.
  static ir::Expr flip_sign(ir::Expr x, ir::Expr bits) {
    return (x.bitcast(ir::DType::U32) ^ (bits & 0x80000000U)).bitcast(ir::DType::F32);
  }

  [[nodiscard]] ir::Expr subtract_half_turns(ir::Expr x, ir::Expr count) const;
  [[nodiscard]] ir::Expr sine_near_zero(ir::Expr x) const;
  [[nodiscard]] ir::Expr arcsine_core(ir::Expr magnitude, ir::Expr is_large) const;

  bool has_fma_;
};

}  // namespace lanewise::passes
