// Element-wise operations. On arrays they build no code: each gives storage with a recipe.
#pragma once

#include <optional>

#include "frontend/numpy/state.h"

namespace lanewise::frontend::numpy {

/// How a ufunc is applied, beyond its operands.
struct UfuncCall {
  Value dtype = nb::none();
  std::optional<Ints> shape{};  ///< Of the `out` array, to which the operands must broadcast.
  bool is_operator = false;     ///< Python numbers then give a Python number.
};

/// `ufunc` is one of NumPy's, or another key of the library's table.
Value apply_ufunc(State& state, nb::handle ufunc, Values operands, const UfuncCall& call = {});

/// An operand for a recipe of this shape. Raises ValueError at run time if it does not broadcast.
Operand broadcast(State& state, const Value& value, const Ints& shape, const ir::Type& type);
/// A new array with the broadcast and converted elements of `value`.
View copy_as(State& state, const Value& value, const Ints& shape, const ir::Type& type,
             AxisOrder order = {});
/// Whether two of its indices might name one element.
bool overlaps_itself(const State& state, const View& view);
/// `target[...] = value`. It takes the value over, which then need not be put in memory.
void assign_value(State& state, const View& target, Value value);
/// `astype`, for an array or a number.
Value convert_value(State& state, const Value& value, const ir::Type& type);

/// 0, 1, 2, ...
View count_up(State& state, const Int& length);
/// `source[indices]`, with an integer or an array of them for each axis.
View gather(State& state, const View& source, const Values& indices);
/// The shape that those indices broadcast to.
Ints shape_of_indices(State& state, const Values& indices);

/// Whether the two are known to have equal elements.
bool has_same_elements(const State& state, const View& a, const View& b);

}  // namespace lanewise::frontend::numpy
