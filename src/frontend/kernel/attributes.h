#pragma once

#include "frontend/kernel/state.h"

namespace lanewise::frontend::kernel {

/// `object.name`, for any object. It adds arguments' members, structs and properties to what
/// `attribute_of` knows. `written` is the object in the user's source.
Value get_attribute(State& state, const Value& object, nb::handle name, Node written);

}  // namespace lanewise::frontend::kernel
