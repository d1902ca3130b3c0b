// What sets a `real_func` apart: its annotations fix its types, so it can be called while its own
// body is still being walked. Whether a call survives is for `inline_calls` to decide.
#pragma once

#include <functional>

#include "frontend/kernel/state.h"

namespace lanewise::frontend::kernel {

/// Checks what a `lw.ref` parameter receives, and casts a vector or matrix.
Value real_argument(State& state, nb::handle name, const Value& value, nb::handle annotation);

/// Makes `instance` callable as the function of the current frame, whose body is still to come.
void declare_real(State& state, const Definition& func, Instance& instance, int function);

/// Runs `walk`, which builds `instance`. A recursive call must pass every array that the function
/// captures, so if it turns out to have missed one, the body is walked again.
void settle_captures(State& state, Instance& instance, const std::function<void()>& walk);

}  // namespace lanewise::frontend::kernel
