#pragma once

#include <string>
#include <string_view>

namespace lanewise {

/// The format for which `format_words` gives this text, and reads no word.
std::string verbatim(std::string_view text);

}  // namespace lanewise
