#pragma once

#include "frontend/kernel/state.h"

namespace lanewise::frontend::kernel {

/// `object.name`, for any object. `written` is the object in the user's source.
Value get_attribute(State& state, const Value& object, nb::handle name, Node written);

}  // namespace lanewise::frontend::kernel
