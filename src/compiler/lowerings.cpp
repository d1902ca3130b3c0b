#include "compiler/lowerings.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

namespace lanewise::compiler {

bool is_optimizing() {
  const char* setting = std::getenv("LANEWISE_OPTIMIZE");
  return setting == nullptr || std::string_view(setting) != "0";
}

std::vector<Pass> lowerings() {
  // Only `relax_floats` knows which `rsqrt` is safe to estimate.
  constexpr std::array kAlsoNeeded{
      "drop_derivatives",    "inline_calls",    "scalarize",        "flatten_nests",
      "choose_lanes",        "choose_blocks",   "remove_dead_code", "keep_on_device",
      "offload_serial_code", "outline_tasks",   "expand_math",      "vectorize",
      "free_arrays",         "limit_recursion", "poll_long_loops",  "relax_floats"};
  std::vector<Pass> steps(pipeline().begin(), pipeline().end());
  std::erase_if(steps, [&](const Pass& pass) {
    return !pass.name.starts_with("lower_") && std::ranges::count(kAlsoNeeded, pass.name) == 0;
  });
  return steps;
}

}  // namespace lanewise::compiler
