#pragma once

#include <string>

#include "ir/target.h"

namespace lanewise::codegen {

/// The processor that code is made for, in LLVM's terms and in those of the passes.
struct Machine {
  std::string triple;
  std::string cpu;
  std::string features;
  std::string tuning;
  std::string name;               ///< Such as "AVX2".
  int register_lanes = 4;         ///< Lanes of 32 bits in one real register.
  bool has_masked_moves = false;  ///< For scalars of 32 and 64 bits, even if slow.
  ir::Target target;
};

/// This processor, with `simd_width` lanes, or its own if that is 0. A width below its own also
/// drops the wider instruction sets. One above it takes several registers for each value, but
/// is otherwise the wider machine's code, so that any machine can test that.
Machine host_machine(int simd_width);

}  // namespace lanewise::codegen
