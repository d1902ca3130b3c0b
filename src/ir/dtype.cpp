#include "ir/dtype.h"

#include <algorithm>

namespace lanewise::ir {
namespace {

constexpr std::array<std::string_view, kDTypeCount> kSpellings{
    "u1", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64"};

}  // namespace

DType unsigned_of(DType dtype) {
  switch (bit_width(dtype)) {
    case 1:
      return DType::U1;
    case 8:
      return DType::U8;
    case 16:
      return DType::U16;
    case 32:
      return DType::U32;
    default:
      return DType::U64;
  }
}

std::string_view spelling(DType dtype) { return kSpellings[static_cast<std::size_t>(dtype)]; }

std::optional<DType> parse_dtype(std::string_view text) {
  const auto* found = std::ranges::find(kSpellings, text);
  if (found == kSpellings.end()) return std::nullopt;
  return static_cast<DType>(found - kSpellings.begin());
}

}  // namespace lanewise::ir
