#include "support/word.h"

#include <fmt/printf.h>

#include <bit>
#include <cmath>

#include "support/assert.h"

namespace lanewise {
namespace {

std::string format_word(std::string_view spec, Word word) {
  switch (spec.back()) {
    case 'd':
      return fmt::sprintf(spec, static_cast<std::int64_t>(word));
    case 'b':
      return fmt::format(fmt::runtime("{:" + std::string(spec.substr(1)) + "}"), word);
    case 'u':
    case 'x':
    case 'X':
    case 'o':
      return fmt::sprintf(spec, word);
    default: {
      const auto value = std::bit_cast<double>(word);
      // The sign of a NaN depends on the instruction that made it.
      return fmt::sprintf(spec, std::isnan(value) ? std::fabs(value) : value);
    }
  }
}

}  // namespace

std::string format_words(std::string_view format, const Word* words) {
  std::string text;
  for (std::size_t start = 0; (start = format.find('%')) != std::string_view::npos;) {
    const std::size_t end = format.find_first_of("%zduxXobfFeEgGaA", start + 1);
    LW_ASSERT(end != std::string_view::npos, "unfinished conversion in a format");
    text += format.substr(0, start);
    if (format[end] == '%' || format[end] == 'z') {
      text += format[end] == '%' ? '%' : '\0';
    } else {
      text += format_word(format.substr(start, end - start + 1), *words++);
    }
    format.remove_prefix(end + 1);
  }
  return text += format;
}

}  // namespace lanewise
