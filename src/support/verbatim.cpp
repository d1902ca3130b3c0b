#include "support/verbatim.h"

namespace lanewise {

std::string verbatim(std::string_view text) {
  std::string format;
  for (const char letter : text) format.append(letter == '%' ? 2 : 1, letter);
  return format;
}

}  // namespace lanewise
