#pragma once

#include <string_view>

#include "cuda_sim/memory.h"
#include "cuda_sim/ptx/program.h"

namespace cuda_sim::ptx {

/// What a module is loaded for.
struct Platform {
  int device;
  int capability;   ///< 90 for sm_90.
  int ptx_version;  ///< The newest that the driver knows: 87 for 8.7.
};

/// Fills `program`, whose variables the caller frees even if this throws.
void parse(std::string_view text, const Platform& platform, Memory& memory, Program& program);

}  // namespace cuda_sim::ptx
