#include "support/verbatim.h"

namespace lanewise {

std::string verbatim(std::string_view text) {
  std::string format;
  for (const char letter : text) {
    if (letter == '%' || letter == '\0') format += '%';
    format += letter == '\0' ? 'z' : letter;
  }
  return format;
}

std::string visible_zeros(std::string text) {
  for (std::size_t at = 0; (at = text.find('\0', at)) != std::string::npos;) {
    text.replace(at, 1, "\\0");
  }
  return text;
}

}  // namespace lanewise
