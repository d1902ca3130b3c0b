// The order of a new array's axes in memory. NumPy's default, "K", follows that of the operands,
// which decides whether a later `reshape` is a view.
#pragma once

#include <span>

#include "frontend/numpy/state.h"

namespace lanewise::frontend::numpy {

/// For the result of an element-wise operation. Where the operands disagree, C order wins.
AxisOrder common_order(std::span<const Operand> operands, int rank);
AxisOrder order_of(const View& view);

/// Uninitialised.
View allocate_in_order(State& state, const ir::Type& element, const Ints& shape,
                       const AxisOrder& order);

}  // namespace lanewise::frontend::numpy
