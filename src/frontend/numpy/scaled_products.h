#pragma once

#include "frontend/numpy/state.h"

namespace lanewise::frontend::numpy {

/// If `source` is `alpha * (a @ b) + beta * target`, or a part of that, builds the one `matmul`
/// that does the assignment, and returns true. The product's own array is then left unread.
bool fold_into_product(State& state, const View& target, const Operand& source);

}  // namespace lanewise::frontend::numpy
