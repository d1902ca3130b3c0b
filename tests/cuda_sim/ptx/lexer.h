#pragma once

#include <cstdint>
#include <string_view>

#include "cuda_sim/error.h"

namespace cuda_sim::ptx {

/// Splits PTX into words and single punctuation marks. A word keeps its dots: `ld.global.f32`.
class Lexer {
 public:
  explicit Lexer(std::string_view text);

  /// Empty at the end of the text.
  std::string_view peek() const { return token_; }
  std::string_view next();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  bool at_number() const;
  uint64_t integer();
  void skip_line();
  void skip_past(std::string_view token);
  /// Of the token that was consumed last.
  uint32_t line() const { return consumed_line_; }

 private:
  void scan();

  std::string_view rest_;
  std::string_view token_;
  uint32_t line_ = 1;
  uint32_t consumed_line_ = 1;
};

template <class... Args>
[[noreturn]] void reject(fmt::format_string<const Args&...> format, const Args&... args) {
  fail(CUDA_ERROR_INVALID_PTX, format, args...);
}

uint64_t parse_digits(std::string_view digits, int base);

}  // namespace cuda_sim::ptx
