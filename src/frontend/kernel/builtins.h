// The intrinsics that stand in for Python's built-in functions.
#pragma once

#include "frontend/kernel/state.h"

namespace lanewise::frontend::kernel {

Value builtin_len(State& state, const Values& arguments);
Value builtin_isinstance(State& state, const Values& arguments);
Value builtin_print(State& state, const Values& arguments);
/// `getattr(object, name, *default)`
Value builtin_getattr(State& state, const Values& arguments);

}  // namespace lanewise::frontend::kernel
