#pragma once

#include "cuda_sim/ptx/program.h"

namespace cuda_sim::ptx {

/// Gives a body to a function that the driver provides: vprintf or __assertfail.
bool define_builtin(Function& function);

}  // namespace cuda_sim::ptx
