#pragma once

#include <optional>
#include <string>

#include "ir/type.h"
#include "support/cancellation.h"

namespace lanewise::compiler {

/// The card that tasks will run on.
struct CudaOptions {
  int compute_capability = 0;  ///< Such as 90. Code is made for the nearest that is no newer.
  int driver_version = 0;      ///< As `cuDriverGetVersion` gives it.
  std::string libdevice;       ///< The path of NVIDIA's math library; empty if it was not found.
};

/// What `lw.init` decides about code generation.
struct Options {
  int simd_width = 0;               ///< 1, 4, 8 or 16 lanes of 32 bits; 0 for the host's.
  bool in_order = false;            ///< Results must match running each loop's iterations in order.
  bool always_vectorize = false;    ///< Overrides the cost model, for tests.
  bool interpret = false;           ///< Runs the reference interpreter in place of machine code.
  std::optional<CudaOptions> cuda;  ///< Absent for the CPU.
};

/// How the compiler goes about its work. None of it changes the code that comes out.
struct Method {
  int threads = 1;
  bool verifies_passes = true;  ///< Without it, only the first and the last IR are verified.
  Cancellation cancellation{};
};

/// What a launch finds out about its arrays. Each combination is compiled when it first occurs.
struct Variant {
  /// An array that the kernel may write shares memory with another parameter, or with itself at
  /// another index.
  bool overlapping = false;
  /// An array that is not static is huge, or has an extent of `ir::kHugeSpan` or more.
  bool huge = false;
};

}  // namespace lanewise::compiler
