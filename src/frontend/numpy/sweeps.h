// One sweep of a matrix for two steps: two matrix-vector products, or an element-wise update and a
// product. Each does next to nothing with an element that it fetches, so `A @ x` and `y @ A`, or
// `A += outer(u, v)` and `y @ A`, together take little longer than one.
#pragma once

#include "frontend/numpy/state.h"

namespace lanewise::frontend::numpy {

/// Takes a `matmul` that has just been built. If it is a product with a vector, and can run
/// together with an earlier step on its matrix, it replaces both with one loop and returns true.
bool share_sweep(State& state, const View& target, const View& left, const View& right);

}  // namespace lanewise::frontend::numpy
