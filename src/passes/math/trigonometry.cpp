#include <numbers>

#include "passes/math/formulas.h"

namespace lanewise::passes {

using namespace ir;
using std::numbers::inv_pi;
using std::numbers::pi;

namespace {

/// Beyond this, three f32 parts of pi are too few, and the rounded quotient strays.
constexpr double kMaxAngle = 0x1p17;

}  // namespace

/// x - count * pi, accurate even where nearly all of it cancels.
Expr Formulas::subtract_half_turns(Expr x, Expr count) const {
  if (has_fma_) {
    for (const double part : {0x1.921fb6p+1, -0x1.777a5cp-24, -0x1.ee59dap-49}) {
      x = multiply_add(count, -part, x);
    }
    return x;
  }
  Expr rest = x.cast(DType::F64);
  for (const double part : {0x1.921fb54p+1, 0x1.10b4611a62633p-29}) {
    rest = rest - (count.cast(DType::F64) * part);
  }
  return rest.cast(DType::F32);
}

/// For |x| up to a little over pi / 2.
Expr Formulas::sine_near_zero(Expr x) const {
  return odd_series(x, {-0.16666658, 0.00833303, -0.00019806848, 2.5994946e-06});
}

// The odd functions work on |x|, which keeps the sign of a zero.

Formula Formulas::sin(Expr x) const {
  const Expr angle = abs(x);
  const Expr rounded = multiply_add(angle, inv_pi, kRounder);
  const Expr sine = sine_near_zero(subtract_half_turns(angle, rounded - kRounder));
  const Expr parity = rounded.bitcast(DType::U32) << 31;
  return {flip_sign(sine, parity ^ x.bitcast(DType::U32)), angle < kMaxAngle};
}

Formula Formulas::cos(Expr x) const {
  const Expr angle = abs(x);
  const Expr rounded = multiply_add(angle, inv_pi, 0.5) + kRounder;
  const Expr sine = sine_near_zero(subtract_half_turns(angle, (rounded - kRounder) - 0.5));
  return {flip_sign(sine, rounded.bitcast(DType::U32) << 31), angle < kMaxAngle};
}

Formula Formulas::tan(Expr x) const {
  const Expr angle = abs(x);
  const Expr rounded = multiply_add(angle, 2 * inv_pi, kRounder);
  const Expr rest = subtract_half_turns(angle, (rounded - kRounder) * 0.5);
  const Expr tangent =
      odd_series(rest, {0.333331, 0.13340302, 0.05328689, 0.024873648, 0.0024097888, 0.009804649});
  const Expr is_odd = unequal(rounded.bitcast(DType::U32) & 1, 0);
  const Expr value = select(is_odd, -1 / tangent, tangent);
  return {flip_sign(value, x.bitcast(DType::U32)), angle < kMaxAngle / 2};
}

/// asin(m) for a small magnitude, and asin(sqrt((1 - m) / 2)), which is acos(m) / 2, for a large.
Expr Formulas::arcsine_core(Expr magnitude, Expr is_large) const {
  const Expr folded = multiply_add(magnitude, -0.5, 0.5).apply(Opcode::Sqrt);
  return odd_series(select(is_large, folded, magnitude),
                    {0.16666752, 0.074953094, 0.04546915, 0.024184778, 0.042158306});
}

Formula Formulas::asin(Expr x) const {
  const Expr is_large = abs(x) > 0.5;
  const Expr core = arcsine_core(abs(x), is_large);
  const Expr value = select(is_large, multiply_add(core, -2, pi / 2), core);
  return {flip_sign(value, x.bitcast(DType::U32))};
}

Formula Formulas::acos(Expr x) const {
  const Expr is_large = abs(x) > 0.5;
  const Expr core = flip_sign(arcsine_core(abs(x), is_large), x.bitcast(DType::U32));
  const Expr near_end = multiply_add(core, 2, select(x < 0, x.like(pi), 0));
  return {select(is_large, near_end, (pi / 2) - core)};
}

Formula Formulas::atan2(Expr y, Expr x) const {
  const Expr is_steep = abs(y) > abs(x);
  const Expr shorter = select(is_steep, abs(x), abs(y));
  const Expr ratio = shorter / select(is_steep, abs(y), abs(x));
  Expr angle = odd_series(ratio, {-0.33333153, 0.19993769, -0.14211024, 0.10665893, -0.075519934,
                                  0.043209426, -0.01636652, 0.0029203598});
  angle = select(is_steep, (pi / 2) - angle, angle);
  angle = select(x < 0, pi - angle, angle);
  // The ratio is NaN for two zeros, two infinities or a NaN.
  return {flip_sign(angle, y.bitcast(DType::U32)), equal(ratio, ratio)};
}

}  // namespace lanewise::passes
