// The intrinsics that make vectors and matrices, and tell their shapes.
#pragma once

#include "frontend/kernel/state.h"

namespace lanewise::frontend::kernel {

Value matrix_shape(State& state, const Values& arguments);
Value filled_matrix(State& state, const Values& arguments);
/// `lw.Vector(items, dt)` and `lw.Matrix(rows, dt)`
Value matrix_from_items(State& state, const Values& arguments);
/// `vec4(v3, 1)`
Value construct_matrix(State& state, const Values& arguments);

}  // namespace lanewise::frontend::kernel
