#include "cuda_sim/ptx/floats.h"

#include <algorithm>

#include "cuda_sim/ptx/thread.h"

namespace cuda_sim::ptx {
namespace {

struct Format {
  explicit Format(Type type)
      : fraction_bits(type.kind == Type::BFloat ? 7
                      : type.bits == 16         ? 10
                      : type.bits == 32         ? 23
                                                : 52),
        min_exponent(2 - (1 << (type.bits - fraction_bits - 2))),
        sign(uint64_t{1} << (type.bits - 1)),
        infinity((sign - 1) >> fraction_bits << fraction_bits) {}

  int fraction_bits;
  int min_exponent;
  uint64_t sign;
  uint64_t infinity;
};

}  // namespace

double smallest_normal(Type type) { return std::ldexp(1.0, Format(type).min_exponent); }

double decode_float(uint64_t bits, Type type, bool ftz) {
  const Format format(type);
  if (ftz && (bits & format.infinity) == 0) bits &= format.sign;
  if (type.kind == Type::BFloat) return from_bits<float>(bits << 16);
  if (type.bits == 32) return from_bits<float>(bits);
  if (type.bits == 64) return from_bits<double>(bits);
  const uint32_t magnitude = bits & 0x7FFF;
  const double value = magnitude > format.infinity    ? NAN
                       : magnitude == format.infinity ? INFINITY
                                                      : from_bits<float>(magnitude << 13) * 0x1p112;
  return bits & format.sign ? -value : value;
}

uint64_t encode_float(long double value, Type type, Rounding rounding) {
  const Format format(type);
  if (std::isnan(value)) return format.sign - 1;
  const uint64_t sign = std::signbit(value) ? format.sign : 0;
  if (std::isinf(value)) return sign | format.infinity;
  if (value == 0) return sign;
  const int exponent = std::max(std::ilogb(value), format.min_exponent);
  const auto significand = static_cast<uint64_t>(
      std::abs(round_to_integer(std::scalbn(value, format.fraction_bits - exponent), rounding)));
  // The significand's leading one, and any carry out of it, add to the exponent's field.
  const uint64_t magnitude =
      (static_cast<uint64_t>(exponent - format.min_exponent) << format.fraction_bits) + significand;
  const bool reaches_infinity =
      rounding == Rounding::Nearest || rounding == (sign ? Rounding::Down : Rounding::Up);
  return sign | std::min(magnitude, format.infinity - !reaches_infinity);
}

uint64_t encode_result(long double value, const Mode& mode) {
  if (mode.sat) value = value > 0 ? std::min(value, 1.0L) : 0;
  if (mode.relu && value <= 0) value = 0;
  const uint64_t bits = encode_float(value, mode.type, mode.rounding);
  const Format format(mode.type);
  return mode.ftz && (bits & format.infinity) == 0 ? bits & format.sign : bits;
}

}  // namespace cuda_sim::ptx
