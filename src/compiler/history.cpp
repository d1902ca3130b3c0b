#include "compiler/history.h"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace lanewise::compiler {

std::string History::report() const {
  constexpr std::array kOrigins{"compiled", "found in the memory cache",
                                "loaded from the disk cache"};
  const std::array stages{std::pair("translation", translation), std::pair("caches", caches),
                          std::pair("passes", passes), std::pair("LLVM", llvm),
                          std::pair("loading", loading)};
  double total = 0;
  std::string parts;
  for (const auto& [name, milliseconds] : stages) {
    if (milliseconds == 0) continue;
    total += milliseconds;
    parts += fmt::format("{}{} {:.1f}", parts.empty() ? "" : ", ", name, milliseconds);
  }
  std::string text = key.empty() ? "" : fmt::format("cache key: {}\n", key);
  text += fmt::format("{} in {:.1f} ms: {}\n", kOrigins[static_cast<int>(origin)], total, parts);
  if (!cache_problem.empty()) text += fmt::format("not in the disk cache: {}\n", cache_problem);
  return text;
}

}  // namespace lanewise::compiler
