#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <string_view>

namespace lanewise {

/// Damages valid input at random. It starts from a fixed seed, so a static one gives each round of
/// `--gtest_repeat` new inputs, and the same ones in every run.
class Mutator {
 public:
  std::size_t below(std::size_t limit) { return random_() % std::max<std::size_t>(limit, 1); }

  /// Changes a bit or a word, or cuts out or repeats a stretch.
  std::string bytes(std::string data) {
    const std::size_t at = below(data.size());
    const std::size_t length = below(2) == 0 ? below(16) : below(data.size());
    const std::array<std::uint64_t, 5> words{0, below(300), 1ULL << 31, 1ULL << 63, ~0ULL};
    std::string word(sizeof words[0], '\0');
    std::memcpy(word.data(), &words[below(words.size())], word.size());
    switch (data.empty() ? 0 : below(5)) {
      case 0:
        return data.replace(at, word.size(), word);
      case 1:
        return data.replace(at, 1, 1, static_cast<char>(data[at] ^ (1 << below(8))));
      case 2:
        return data.erase(at, length);
      case 3:
        return data.erase(at);
      default:
        return data.insert(at, data.substr(below(data.size()), length));
    }
  }

  /// Replaces a word or a line, with nothing, an extreme number, or one from `text` or `other`.
  std::string tokens(std::string text, std::string_view other) {
    constexpr std::array kNumbers{
        "0", "-1", "3", "32768", "2147483648", "9223372036854775807", "-9223372036854775808"};
    const bool is_line = below(4) == 0;
    const std::string_view old = piece_of(text, is_line);
    const std::size_t at = old.data() - text.data();
    if (below(8) == 0) return text.erase(at, old.size());
    if (!old.empty() && std::isdigit(static_cast<unsigned char>(old[0])) != 0 && below(2) == 0)
      return text.replace(at, old.size(), kNumbers[below(kNumbers.size())]);
    const std::string fresh(piece_of(below(2) == 0 ? text : other, is_line));
    return text.replace(at, below(8) == 0 ? 0 : old.size(), fresh);
  }

 private:
  std::string_view piece_of(std::string_view text, bool is_line) {
    const char* const separators = is_line ? "\n" : " \n,.:=()[]<>%";
    const std::size_t begin = text.find_last_of(separators, below(text.size())) + 1;
    return text.substr(begin, text.find_first_of(separators, begin) - begin);
  }

  std::mt19937_64 random_{1};  // NOLINT(cert-msc51-cpp, bugprone-random-generator-seed)
};

}  // namespace lanewise
