#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/verifier.h"
#include "mutate.h"

namespace lanewise::ir {
namespace {

/// The modules in the passes' test files, which comments separate.
std::vector<std::string> read_samples() {
  std::vector<std::string> samples;
  for (const auto& entry : std::filesystem::directory_iterator(LANEWISE_IR_TESTS "/passes")) {
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with("//")) {
        samples.emplace_back();
      } else if (!line.empty() && !samples.empty()) {
        samples.back() += line + '\n';
      }
    }
  }
  std::erase(samples, "");
  std::ranges::sort(samples);
  return samples;
}

/// Whether it is valid. If so it must print as text that parses back.
bool check(const std::string& text) {
  Module module;
  try {
    module = parse_module(text);
  } catch (const ParseError& error) {
    EXPECT_TRUE(std::string_view(error.what()).starts_with("line "));
    return false;
  }
  if (find_violation(module)) return false;
  const std::string printed = to_string(module);
  EXPECT_EQ(to_string(parse_module(printed)), printed);
  return true;
}

TEST(Fuzz, DamagedIrIsRefusedOrParsesBack) {
  constexpr int kInputs = 10'000;
  static Mutator mutator;
  const std::vector<std::string> samples = read_samples();
  ASSERT_FALSE(samples.empty());
  const auto any_sample = [&] { return samples[mutator.below(samples.size())]; };
  int valid = 0;
  for (int k = 0; k < kInputs; ++k) {
    std::string text = any_sample();
    for (std::size_t left = 1 + mutator.below(2); left > 0; --left)
      text = mutator.below(5) == 0 ? mutator.bytes(text) : mutator.tokens(text, any_sample());
    EXPECT_NO_THROW(valid += check(text) ? 1 : 0);
    ASSERT_FALSE(HasFailure()) << text;
  }
  EXPECT_GT(valid, kInputs / 100);
  EXPECT_LT(valid, kInputs / 2);
}

}  // namespace
}  // namespace lanewise::ir
