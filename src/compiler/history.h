#pragma once

#include <cstdint>
#include <string>

namespace lanewise::compiler {

/// Where an executable came from, and the milliseconds that each stage took.
struct History {
  enum class Origin : std::uint8_t { Compiled, MemoryCache, DiskCache };

  Origin origin = Origin::Compiled;
  double translation = 0;  ///< For the caller of the compiler to fill in.
  double caches = 0;
  double passes = 0;
  double llvm = 0;
  double loading = 0;
  /// The parts of its key, abbreviated, if the disk cache is on.
  std::string key;
  /// Why the disk cache did not take what was compiled, if it is on.
  std::string cache_problem;

  /// Each line ends in a newline.
  [[nodiscard]] std::string report() const;
};

}  // namespace lanewise::compiler
