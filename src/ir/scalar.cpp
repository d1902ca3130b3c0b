#include "ir/scalar.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace lanewise::ir {
namespace {

Word truncated(DType dtype, Word bits) {
  const int width = bit_width(dtype);
  return width == 64 ? bits : bits & ((Word{1} << width) - 1);
}

Word bfloat_bits(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if (std::isnan(value)) return (bits >> 16) | 0x40;
  return (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

/// Follows x86 where the value does not fit, so that the interpreter agrees with machine code.
template <typename Int>
std::int64_t truncate_or_min(double value) {
  constexpr Int kMin = std::numeric_limits<Int>::min();
  const double whole = std::trunc(value);
  const bool fits = whole >= static_cast<double>(kMin) && whole < -static_cast<double>(kMin);
  return fits ? static_cast<Int>(whole) : kMin;
}

template <typename Int>
Scalar from_integer(DType dtype, Int value) {
  if (dtype == DType::U1) return {dtype, value != 0};
  if (is_integer(dtype)) return {dtype, truncated(dtype, static_cast<Word>(value))};
  if (dtype == DType::F64) return Scalar::from_float(dtype, static_cast<double>(value));
  return Scalar::from_float(dtype, static_cast<float>(value));
}

}  // namespace

Scalar Scalar::from_int(DType dtype, std::int64_t value) { return from_integer(dtype, value); }

Scalar Scalar::from_uint(DType dtype, std::uint64_t value) { return from_integer(dtype, value); }

Scalar Scalar::from_float(DType dtype, double value) {
  switch (dtype) {
    case DType::U1:
      return {dtype, value != 0};
    case DType::F16:
      return {dtype, std::bit_cast<std::uint16_t>(static_cast<_Float16>(value))};
    case DType::BF16:
      return {dtype, bfloat_bits(static_cast<float>(value))};
    case DType::F32:
      return {dtype, std::bit_cast<std::uint32_t>(static_cast<float>(value))};
    case DType::F64:
      return {dtype, std::bit_cast<Word>(value)};
    case DType::U64:
      if (value >= 0x1p63 && value < 0x1p64) return {dtype, static_cast<Word>(value)};
      [[fallthrough]];
    case DType::U32:
    case DType::I64:
      return from_int(dtype, truncate_or_min<std::int64_t>(value));
    default:
      return from_int(dtype, truncate_or_min<std::int32_t>(value));
  }
}

static_assert(std::endian::native == std::endian::little, "a scalar is the low bytes of its word");

Scalar Scalar::load(DType dtype, const void* address) {
  Word bits = 0;
  std::memcpy(&bits, address, byte_size(dtype));
  return {dtype, dtype == DType::U1 ? Word{bits != 0} : bits};
}

void Scalar::store(void* address) const { std::memcpy(address, &bits, byte_size(dtype)); }

std::int64_t Scalar::as_int() const {
  const int spare = is_signed_integer(dtype) ? 64 - bit_width(dtype) : 0;
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

double Scalar::as_float() const {
  switch (dtype) {
    case DType::F16:
      return static_cast<double>(std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits)));
    case DType::BF16:
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    case DType::F32:
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case DType::F64:
      return std::bit_cast<double>(bits);
    case DType::U64:
      return static_cast<double>(bits);
    default:
      return static_cast<double>(as_int());
  }
}

Scalar Scalar::cast(DType target) const {
  if (target == dtype) return *this;
  if (is_float(dtype)) return from_float(target, as_float());
  return dtype == DType::U64 ? from_uint(target, bits) : from_int(target, as_int());
}

std::string to_string(Scalar value) {
  if (value.dtype == DType::U64) return std::to_string(value.bits);
  if (is_integer(value.dtype)) return std::to_string(value.as_int());
  const double number = value.as_float();
  if (std::isnan(number)) return fmt::format("nan{:x}", value.bits);
  if (value.dtype == DType::F64) return fmt::format("{}", number);
  return fmt::format("{}", static_cast<float>(number));
}

}  // namespace lanewise::ir
