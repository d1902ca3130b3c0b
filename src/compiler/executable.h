#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/device_abi.h"
#include "runtime/launch_abi.h"
#include "support/source.h"

namespace lanewise::compiler {

/// Where one function of a kernel lies in memory.
struct CodeRange {
  std::uint64_t address;
  std::uint64_t size;
  Site site;  ///< That of its parallel loop, if it is a task.
};

/// A kernel that is ready to run, from any number of threads at once.
class Executable {
 public:
  Executable() = default;
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  virtual ~Executable() = default;

  /// `arguments` holds the entry function's parameters, and `results` gets what it returns.
  virtual void run(const Word* arguments, Word* results, abi::Context& context) const = 0;

  /// What was decided for each parallel loop, and why. Each line ends in a newline.
  [[nodiscard]] virtual std::string report(const SiteTable& sites) const = 0;

  /// The size that `context.frame` must have; often zero.
  std::size_t frame_bytes = 0;
  /// Whether the serial part is provably short. Tasks answer for themselves, as they launch.
  bool is_brief = false;
  /// Whether the result depends on `context.random_key`.
  bool uses_random = false;
  /// Empty unless tasks run on a GPU.
  abi::DeviceCode device_code;
  std::vector<CodeRange> code_ranges;
};

}  // namespace lanewise::compiler
