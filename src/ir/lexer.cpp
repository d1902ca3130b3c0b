#include "ir/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace lanewise::ir {
namespace {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

}  // namespace

void Lexer::fail(const std::string& message) const {
  throw ParseError(fmt::format("line {}: {}", line_, message));
}

std::string_view Lexer::take(std::size_t size) {
  const std::string_view token = rest_.substr(0, size);
  rest_.remove_prefix(token.size());
  line_ += static_cast<int>(std::ranges::count(token, '\n'));
  return token;
}

char Lexer::peek() {
  take(rest_.find_first_not_of(" \t\r"));
  if (rest_.starts_with("//")) take(rest_.find('\n'));
  return rest_.empty() ? '\0' : rest_.front();
}

bool Lexer::accept(std::string_view token) {
  peek();
  if (!rest_.starts_with(token)) return false;
  const bool goes_on = rest_.size() > token.size() && is_word_character(rest_[token.size()]);
  if (goes_on && is_word_character(token.back())) return false;
  take(token.size());
  return true;
}

void Lexer::expect(std::string_view token) {
  if (accept(token)) return;
  fail(token == "\n" ? "expected the end of the line" : fmt::format("expected '{}'", token));
}

void Lexer::skip_blank_lines() {
  while (peek() == '\n') take(1);
}

std::string_view Lexer::word() {
  if (!is_word_character(peek())) fail("expected a name");
  return take(std::ranges::find_if_not(rest_, is_word_character) - rest_.begin());
}

std::int64_t Lexer::integer() {
  peek();
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
  if (error != std::errc()) fail("expected an integer");
  take(end - rest_.data());
  return value;
}

std::string_view Lexer::number() {
  peek();
  const auto is_part = [](char c) {
    return is_word_character(c) || c == '-' || c == '+' || c == '.';
  };
  return take(std::ranges::find_if_not(rest_, is_part) - rest_.begin());
}

std::string Lexer::quoted() {
  expect("\"");
  std::string text;
  while (!rest_.starts_with('"')) {
    if (rest_.size() < 2) fail("unfinished string");
    const bool is_escaped = rest_.front() == '\\';
    const char c = take(is_escaped ? 2 : 1).back();
    text += is_escaped && c == 'n' ? '\n' : c;
  }
  take(1);
  return text;
}

}  // namespace lanewise::ir
