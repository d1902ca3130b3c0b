#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace lanewise::ir {

class ParseError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads the tokens of IR text on demand. Line ends are tokens; `//` starts a comment.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text) {}

  [[nodiscard]] int line() const { return line_; }
  [[noreturn]] void fail(const std::string& message) const;

  /// The next character, or '\0' at the end.
  char peek();
  /// Takes `token` if it comes next, and is not just the start of a longer word.
  bool accept(std::string_view token);
  void expect(std::string_view token);
  void skip_blank_lines();

  /// Letters, digits and underscores.
  std::string_view word();
  std::int64_t integer();
  /// What `to_string(Scalar)` writes.
  std::string_view number();
  std::string quoted();

 private:
  std::string_view take(std::size_t size);

  std::string_view rest_;
  int line_ = 1;
};

}  // namespace lanewise::ir
