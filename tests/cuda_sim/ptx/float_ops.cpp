// Floating-point arithmetic. Plain f32 and f64 forms are the host's own operations. The other
// forms share one slower path, which works in f32 or f64 under the rounding mode that is asked
// for; 16-bit lanes work in f64, which is wide enough to round a second time.

#include <cfenv>
#include <cmath>
#include <functional>

#include "cuda_sim/ptx/floats.h"
#include "cuda_sim/ptx/lift.h"

namespace cuda_sim::ptx {
namespace {

/// Cards return this NaN from f32 arithmetic, whatever NaN went in.
float canonical(float value) { return value == value ? value : from_bits<float>(0x7FFF'FFFF); }

template <class T, class F>
T rounded(Rounding rounding, T a, T b, T c) {
  if (rounding == Rounding::Nearest) return F{}(a, b, c);
  constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  // Volatile keeps the arithmetic between the two changes of mode.
  const volatile T inputs[] = {a, b, c};
  std::fesetround(kModes[static_cast<int>(rounding)]);
  const volatile T result = F{}(T{inputs[0]}, T{inputs[1]}, T{inputs[2]});
  std::fesetround(FE_TONEAREST);
  return result;
}

template <class F>
uint64_t evaluate(const Mode& m, uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0;
  for (unsigned shift = 0; shift < m.type.size() * 8; shift += m.type.bits) {
    const double x = decode_float(a >> shift, m.type, m.ftz);
    const double y = decode_float(b >> shift, m.type, m.ftz);
    const double z = decode_float(c >> shift, m.type, m.ftz);
    const double value = m.type.bits == 32 ? rounded<float, F>(m.rounding, x, y, z)
                                           : rounded<double, F>(m.rounding, x, y, z);
    // A normal f32 needs no more work, which spares the common .ftz forms the general encoder.
    const bool done = m.type.bits == 32 && !m.sat && std::isnormal(static_cast<float>(value));
    result |= (done ? to_bits(static_cast<float>(value)) : encode_result(value, m)) << shift;
  }
  return result;
}

/// `F` takes three values of either host type, of which it uses `arity`.
template <class F>
void define(Statement& s, unsigned arity, F /*f*/) {
  Mode& m = s.mode;
  m.type = s.take_type();
  m.ftz = s.take("ftz");
  if (m.type.kind == Type::BFloat) s.require_target(80);
  if (m.type.bits == 32 && m.type.lanes == 2) s.require_target(100);
  const bool plain = !m.ftz && !m.sat && m.rounding == Rounding::Nearest;
  if (plain && m.type == kF32) {
    s.define(lift([](float a, float b, float c) { return canonical(F{}(a, b, c)); }), {});
  } else if (plain && m.type == kF64) {
    s.define(lift([](double a, double b, double c) -> double { return F{}(a, b, c); }), {});
  } else {
    s.define(lift([](const Mode& mode, uint64_t a, uint64_t b, uint64_t c) {
               return evaluate<F>(mode, a, b, c);
             }),
             {});
  }
  for (unsigned n = 0; n < arity; ++n) s.input(m.type);
}

bool take_rounding(Statement& s) {
  const std::optional<uint8_t> rounding = s.take_any({"rn", "rz", "rm", "rp"});
  s.mode.rounding = static_cast<Rounding>(rounding.value_or(0));
  return rounding.has_value();
}

template <class Operator>
void arithmetic(Statement& s) {
  take_rounding(s);
  s.mode.sat = s.take("sat");
  define(s, 2, [](auto a, auto b, auto) { return Operator{}(a, b); });
  if (s.mode.type.kind == Type::BFloat) s.require_target(90);
}

void fused_multiply_add(Statement& s) {
  s.require(take_rounding(s));
  s.mode.sat = s.take("sat");
  s.mode.relu = s.take("relu");
  define(s, 3, [](auto a, auto b, auto c) { return std::fma(a, b, c); });
}

/// The quick divisions multiply by a reciprocal, as cards do, so they are often an ulp off.
void divide(Statement& s) {
  if (s.take("approx")) {
    define(s, 2,
           []<class T>(T a, T b, T) { return a * (std::abs(b) > 0x1p126 ? 0 * (1 / b) : 1 / b); });
  } else if (s.take("full")) {
    define(s, 2, []<class T>(T a, T b, T) -> T {
      int exponent = 0;
      const T reciprocal = 1 / std::frexp(b, &exponent);
      return std::ldexp(double{a} * reciprocal, -exponent);
    });
  } else {
    s.require(take_rounding(s));
    define(s, 2, [](auto a, auto b, auto) { return a / b; });
  }
}

/// The f64 approximations with .ftz use and produce only the upper 32 bits.
template <class F>
void define_coarse(Statement& s, F f) {
  define(s, 1, f);
  if (s.mode.type != kF64 || !s.mode.ftz) return;
  s.instruction.run = lift(
      [](const Mode& m, uint64_t a) { return evaluate<F>(m, a >> 32 << 32, 0, 0) >> 32 << 32; });
}

void reciprocal(Statement& s) {
  const auto invert = [](auto a, auto, auto) { return 1 / a; };
  if (s.take("approx")) return define_coarse(s, invert);
  s.require(take_rounding(s));
  define(s, 1, invert);
}

void square_root(Statement& s) {
  s.require(s.take("approx") || take_rounding(s));
  define(s, 1, [](auto a, auto, auto) { return std::sqrt(a); });
}

void reciprocal_square_root(Statement& s) {
  s.require(s.take("approx"));
  define_coarse(s, []<class T>(T a, T, T) -> T { return 1 / std::sqrt(double{a}); });
}

template <double (*function)(double)>
void approximation(Statement& s) {
  s.require(s.take("approx"));
  define(s, 1, []<class T>(T a, T, T) -> T { return function(a); });
  s.require(s.mode.type != kF64);
}

template <bool greatest, class T>
T extreme(T a, T b) {
  if (a == b) return std::signbit(a) == greatest ? b : a;
  return std::isnan(b) || (greatest ? a > b : a < b) ? a : b;
}

template <bool greatest>
void extremum(Statement& s) {
  if (s.take("NaN")) {
    s.require_target(80);
    define(s, 2, [](auto a, auto b, auto) {
      return std::isunordered(a, b) ? a + b : extreme<greatest>(a, b);
    });
  } else {
    define(s, 2, [](auto a, auto b, auto) { return extreme<greatest>(a, b); });
  }
  if (s.mode.type.bits == 16) s.require_target(80);
}

void negate(Statement& s) {
  define(s, 1, [](auto a, auto, auto) { return -a; });
}

void absolute(Statement& s) {
  define(s, 1, [](auto a, auto, auto) { return std::abs(a); });
}

void copy_sign(Statement& s) {
  const Type type = s.mode.type = s.take_type();
  s.require(type == kF32 || type == kF64);
  const auto copy = [](const Mode& m, uint64_t sign, uint64_t magnitude) {
    const uint64_t bit = uint64_t{1} << (m.type.bits - 1);
    return (sign & bit) | (magnitude & ~bit);
  };
  s.define(lift(copy), {type, type});
}

void classify(Statement& s) {
  s.mode.variant =
      s.take_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  s.mode.type = s.take_type();
  const auto test = [](const Mode& m, uint64_t bits) {
    const double a = decode_float(bits, m.type);
    const bool subnormal = a != 0 && std::abs(a) < smallest_normal(m.type);
    const bool answers[] = {std::isfinite(a),
                            std::isinf(a),
                            !std::isnan(a),
                            std::isnan(a),
                            std::isfinite(a) && !subnormal,
                            subnormal};
    return answers[m.variant];
  };
  s.define(lift(test), {s.mode.type});
}

}  // namespace

Decoders float_decoders() {
  return {
      {"add", arithmetic<std::plus<>>},
      {"sub", arithmetic<std::minus<>>},
      {"mul", arithmetic<std::multiplies<>>},
      {"fma", fused_multiply_add},
      {"mad", fused_multiply_add},
      {"div", divide},
      {"rcp", reciprocal},
      {"sqrt", square_root},
      {"rsqrt", reciprocal_square_root},
      {"sin", approximation<::sin>},
      {"cos", approximation<::cos>},
      {"tanh", approximation<::tanh>},
      {"ex2", approximation<::exp2>},
      {"lg2", approximation<::log2>},
      {"min", extremum<false>},
      {"max", extremum<true>},
      {"neg", negate},
      {"abs", absolute},
      {"copysign", copy_sign},
      {"testp", classify},
  };
}

}  // namespace cuda_sim::ptx
