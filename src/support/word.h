#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lanewise {

/// The bits of one scalar, pointer, extent or stride. A narrow scalar is zero-extended.
using Word = std::uint64_t;

/// Formats like `printf`, with one word per conversion and no length modifiers: `d` reads an i64,
/// `u x X o b` a u64, and `f F e E g G a A` an f64. `%%` is a percent sign.
std::string format_words(std::string_view format, const Word* words);

}  // namespace lanewise
