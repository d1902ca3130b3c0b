#pragma once

#include "frontend/kernel/state.h"

namespace lanewise::frontend::kernel {

/// Calls a user's func. Its body becomes an IR function, once for each key.
Value call_func(State& state, const Definition& func, const Arguments& arguments);

/// Walks a function of the standard library in place of the call.
Value call_library(State& state, const Definition& function, const Arguments& arguments);

}  // namespace lanewise::frontend::kernel
