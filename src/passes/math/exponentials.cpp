#include <limits>
#include <numbers>

#include "passes/math/formulas.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Unlike `min` and `max`, this lets a NaN through.
Expr saturate(Expr x, double low, double high) {
  x = select(x < low, low, x);
  return select(x > high, high, x);
}

/// 2^k, for an i32 that is the exponent of a normal f32.
Expr power_of_two(Expr k) { return ((k + 127) << 23).bitcast(DType::F32); }

Expr is_positive_normal(Expr x) { return (x.bitcast(DType::U32) - 0x00800000) < 0x7F000000; }

struct Parts {
  Expr mantissa;  ///< In [2/3, 4/3).
  Expr exponent;  ///< An i32.
};

Parts take_apart(Expr positive_normal) {
  constexpr int kTwoThirds = 0x3F2AAAAB;
  const Expr shifted = positive_normal.bitcast(DType::I32) - kTwoThirds;
  return {((shifted & 0x007FFFFF) + kTwoThirds).bitcast(DType::F32), shifted >> 23};
}

}  // namespace

Formula Formulas::exp(Expr x) const {
  x = saturate(x, -104, 89);
  const Expr rounded = multiply_add(x, std::numbers::log2e, kRounder);
  const Expr count = rounded - kRounder;
  // The first part of ln 2 is short enough for its product to be exact.
  const Expr rest = multiply_add(count, -0x1.7f7d1cp-20, multiply_add(count, -0x1.62e4p-1, x));
  const Expr power =
      polynomial(rest, {1, 1, 0.49999994, 0.16666521, 0.041668266, 0.008368676, 0.0013820743});
  // Scaling in two steps reaches both the denormals and infinity.
  const Expr k = rounded.bitcast(DType::I32) - x.like(kRounder).bitcast(DType::I32);
  const Expr half = k >> 1;
  const Expr scaled = power * power_of_two(half);
  return {scaled * power_of_two(k - half)};
}

Formula Formulas::log(Expr x) const {
  const Parts parts = take_apart(x);
  const Expr f = parts.mantissa - 1;
  const Expr tail = polynomial(f, {-0.49999937, 0.333332, -0.2500775, 0.20011073, -0.1641703,
                                   0.13997135, -0.15383598, 0.14020583});
  const Expr fraction = multiply_add(f * f, tail, f);
  return {multiply_add(parts.exponent.cast(DType::F32), std::numbers::ln2, fraction),
          is_positive_normal(x)};
}

Formula Formulas::tanh(Expr x) const {
  const Expr magnitude = abs(x);
  const Expr small =
      odd_series(magnitude, {-0.3333328, 0.1333141, -0.05373714, 0.020630825, -0.005695813});
  const Expr large = 1 - (2 / (exp(saturate(magnitude, 0, 10) * 2).value + 1));
  return {flip_sign(select(magnitude < 0.625, small, large), x.bitcast(DType::U32))};
}

/// 2^(y log2 x) in f64, since an error in the product is magnified by up to 128.
Formula Formulas::pow(Expr x, Expr y) const {
  constexpr double kWideRounder = 0x1.8p52;
  const Parts parts = take_apart(x);
  const Expr mantissa = parts.mantissa.cast(DType::F64);
  const Expr below = mantissa - 1;
  const Expr ratio = below / (mantissa + 1);
  const Expr series =
      polynomial(ratio * ratio, {2.8853900818368365, 0.9617966209763703, 0.577092457896814,
                                 0.41120111259916714, 0.348466557846218});
  const Expr logarithm = multiply_add(ratio, series, parts.exponent.cast(DType::F64));
  const Expr product = saturate(logarithm * y.cast(DType::F64), -160, 130);
  const Expr rounded = product + kWideRounder;
  const Expr power =
      polynomial(product - (rounded - kWideRounder),
                 {1, 0.6931472028559695, 0.2402264791371947, 0.05550332469904974,
                  0.009618437345489934, 0.0013398874773000245, 0.00015353365471432905});
  const Expr scale = ((rounded.bitcast(DType::U64) + 1023) << 52).bitcast(DType::F64);
  const Expr value = (power * scale).cast(DType::F32);
  // Shading raises many a zero to a power, which should not leave the formula.
  const Expr is_zero = equal(x.bitcast(DType::U32), 0);
  const Expr vanishes = is_zero & (y > 0);
  const Expr is_ordinary = is_positive_normal(x);
  const Expr is_valid = is_ordinary & (abs(y) < kInfinity);
  return {select(vanishes, 0, value), is_valid | vanishes};
}

}  // namespace lanewise::passes
