#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lanewise::ir {

/// A scalar type. `U1` takes one byte in memory, where any non-zero byte is true.
enum class DType : std::uint8_t { U1, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

inline constexpr int kDTypeCount = 13;

constexpr bool is_float(DType dtype) { return dtype >= DType::F16; }
/// Includes `U1`.
constexpr bool is_integer(DType dtype) { return !is_float(dtype); }
constexpr bool is_signed_integer(DType dtype) { return dtype >= DType::I8 && dtype <= DType::I64; }
constexpr bool is_half(DType dtype) { return dtype == DType::F16 || dtype == DType::BF16; }

inline constexpr std::array<std::uint8_t, kDTypeCount> kBitWidths{1,  8,  16, 32, 64, 8, 16,
                                                                  32, 64, 16, 16, 32, 64};

constexpr int bit_width(DType dtype) { return kBitWidths[static_cast<std::size_t>(dtype)]; }

constexpr int byte_size(DType dtype) { return (bit_width(dtype) + 7) / 8; }

/// The unsigned integer type of the same width.
DType unsigned_of(DType dtype);

/// "f32"
std::string_view spelling(DType dtype);
std::optional<DType> parse_dtype(std::string_view text);

}  // namespace lanewise::ir
