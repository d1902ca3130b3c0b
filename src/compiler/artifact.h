#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "passes/context.h"
#include "runtime/device_abi.h"

namespace lanewise::compiler {

/// What compiling a module leaves: plain data, which is all that loading it takes.
struct Artifact {
  std::vector<std::string> objects;  ///< Object files, to be linked together.
  std::string machine;               ///< What it is for, in a user's words.
  std::vector<passes::Remark> remarks;
  std::vector<Site> task_sites;  ///< By the number of each function of the module.
  // These are as in `Executable`.
  std::size_t frame_bytes = 0;
  bool is_brief = false;
  abi::DeviceCode device_code;
};

/// Only the same build can read it back, so the format has no version.
std::string serialize(const Artifact& artifact);

/// Empty if the bytes end early or late.
std::optional<Artifact> deserialize(std::string_view bytes);

}  // namespace lanewise::compiler
