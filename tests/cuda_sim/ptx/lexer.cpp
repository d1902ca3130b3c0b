#include "cuda_sim/ptx/lexer.h"

#include <algorithm>
#include <charconv>

namespace cuda_sim::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         c == '%' || c == '.';
}

size_t length_through(std::string_view text, std::string_view end, size_t from) {
  const size_t position = text.find(end, from);
  return position == std::string_view::npos ? text.size() : position + end.size();
}

size_t blank_length(std::string_view text) {
  if (text.starts_with("//")) return length_through(text, "\n", 2);
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  return std::min(text.find_first_not_of(" \t\r\n"), text.size());
}

size_t token_length(std::string_view text) {
  if (text.starts_with('"')) return length_through(text, "\"", 1);
  size_t length = 0;
  while (length < text.size()) {
    if (is_word(text[length])) {
      ++length;
    } else if (text.substr(length).starts_with("::")) {
      length += 2;
    } else {
      break;
    }
  }
  return std::min(std::max<size_t>(length, 1), text.size());
}

}  // namespace

Lexer::Lexer(std::string_view text) : rest_(text) { scan(); }

void Lexer::scan() {
  while (const size_t length = blank_length(rest_)) {
    line_ += std::count(rest_.begin(), rest_.begin() + length, '\n');
    rest_.remove_prefix(length);
  }
  token_ = rest_.substr(0, token_length(rest_));
  rest_.remove_prefix(token_.size());
}

std::string_view Lexer::next() {
  if (token_.empty()) reject("unexpected end of the text");
  const std::string_view token = token_;
  consumed_line_ = line_;
  scan();
  return token;
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) reject("expected '{}' before '{}'", token, token_);
}

bool Lexer::at_number() const { return !token_.empty() && is_digit(token_[0]); }

uint64_t Lexer::integer() {
  std::string_view word = next();
  if (word.ends_with('U')) word.remove_suffix(1);
  if (word.starts_with("0x") || word.starts_with("0X")) return parse_digits(word.substr(2), 16);
  if (word.starts_with("0b") || word.starts_with("0B")) return parse_digits(word.substr(2), 2);
  return parse_digits(word, word.starts_with('0') ? 8 : 10);
}

void Lexer::skip_line() {
  while (!token_.empty() && line_ == consumed_line_) next();
}

void Lexer::skip_past(std::string_view token) {
  while (!accept(token)) next();
}

uint64_t parse_digits(std::string_view digits, int base) {
  uint64_t value = 0;
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, value, base);
  if (error != std::errc() || end != last) reject("'{}' is not a number", digits);
  return value;
}

}  // namespace cuda_sim::ptx
