// What the kernel dialect does with structs. Each operation is done member by member.
#pragma once

#include "frontend/kernel/state.h"

namespace lanewise::frontend::kernel {

/// The members of a struct or dict, which must be those that `expected` names.
nb::dict matching_members(Context& context, const Value& value, const nb::dict& expected);

/// A struct or dict as a value of this `StructType`.
Value convert_struct(Context& context, const Value& value, nb::handle struct_type);
/// A struct whose members are all runtime values, and none a reference.
Value runtime_struct(Context& context, const Value& value);

/// The intrinsics behind `S(...)`, `S.cast(value)` and `lw.Struct(...)`.
Value construct_struct(State& state, const Values& arguments);
Value cast_struct(State& state, const Values& arguments);
Value untyped_struct(State& state, const Values& arguments);

}  // namespace lanewise::frontend::kernel
