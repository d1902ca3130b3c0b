#include "compiler/dump.h"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

namespace lanewise::compiler {

Dump Dump::from_environment() {
  Dump dump;
  const char* stages = std::getenv("LANEWISE_DUMP");
  if (stages != nullptr && *stages != 0) dump.stages_ = fmt::format(",{},", stages);
  return dump;
}

bool Dump::wants(std::string_view stage) const {
  if (stages_.empty()) return false;
  const auto names = [&](std::string_view name) {
    return stages_.find(fmt::format(",{},", name)) != std::string::npos;
  };
  return names(stage) || (stage != "times" && names("all"));
}

void Dump::show(std::string_view stage, std::string_view text) {
  std::fputs(fmt::format("// ---- {}\n{}", stage, text).c_str(), stderr);
}

}  // namespace lanewise::compiler
