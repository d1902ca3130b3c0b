// Numbers: constants, conversions, and the scalar part of a ufunc.
#pragma once

#include "frontend/numpy/state.h"

namespace lanewise::frontend::numpy {

/// The element type of an array or number, as `type_code` gives it.
int code_of(State& state, nb::handle value);
/// "float32" or "a 2-D array of int64"
std::string describe_value(State& state, nb::handle value);
/// The element type for a NumPy dtype, or anything that `np.dtype` accepts.
ir::Type type_of_dtype(nb::handle dtype);

/// A number or an array with no axes, in its own type.
ir::Value* scalar_of(State& state, const Value& value);
/// The same in another type. A Python int that does not fit raises OverflowError.
ir::Value* scalar_as(State& state, const Value& value, const ir::Type& type);
/// Raises as `array[index] = value` does if one of NumPy's scalars does not fit the array's type.
void check_storable(State& state, const Value& value, const ir::Type& type);
/// As `astype` does it.
ir::Value* convert(State& state, ir::Value* value, const ir::Type& type);
ir::Value* truth_of(State& state, const Value& value);

/// Whether it can be an index.
bool is_integral(State& state, nb::handle value);
Int to_int(State& state, const Value& value);
Ints to_ints(State& state, nb::handle sequence);
/// A Python int, static if it can be.
Value from_int(State& state, const Int& value);
Value from_ints(State& state, const Ints& values);

/// The op that the library names with this string.
ir::Opcode opcode_of(nb::handle spelling);

/// Runs a `Recipe::function` on one element of each operand.
ir::Value* apply_function(State& state, const Value& function, ir::Values operands,
                          const ir::Type& result);

}  // namespace lanewise::frontend::numpy
