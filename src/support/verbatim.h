#pragma once

#include <string>
#include <string_view>

namespace lanewise {

/// The format for which `format_words` gives this text, and reads no word. Compiled code passes a
/// format as a C string, so `%z` stands for a zero byte.
std::string verbatim(std::string_view text);

/// Spells out the zero bytes in a message, at the first of which `what()` would end.
std::string visible_zeros(std::string text);

}  // namespace lanewise
