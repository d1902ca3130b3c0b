#pragma once

namespace lanewise::ir {

/// What passes may know of the machine that will run the code.
struct Target {
  bool is_gpu = false;     ///< Tasks run on threads of a device whose memory the host cannot touch.
  int simd_width = 8;      ///< Lanes of 32 bits in a register; 1 turns lanes off.
  int registers = 16;      ///< SIMD registers.
  bool has_fma = true;     ///< Whether `fma` is one instruction.
  bool has_masks = false;  ///< Whether masked loads and stores cost no more than plain ones.
  int stack_bytes = 16 << 10;  ///< On a GPU, what recursion may take of each thread's stack.
};

}  // namespace lanewise::ir
