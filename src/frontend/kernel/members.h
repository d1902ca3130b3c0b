// What `object[index]` means. `written` is the object in the user's source.
#pragma once

#include <span>

#include "frontend/context.h"

namespace lanewise::frontend::kernel {

Value subscript_of(Context& context, const Value& object, const Value& index, Node written);

/// Part of a runtime vector or matrix. It is a reference if `object` is one, so it can be assigned.
Value pick_components(Context& context, const Value& object, std::span<const Pick> picks,
                      Node written);

/// A list of the components of a runtime vector, or of the rows of a runtime matrix.
Value items_of_aggregate(Context& context, const Value& aggregate);

/// Whether `value` is an array that a kernel reads at run time. A captured NumPy array is not: it
/// is a table of constants.
bool is_storage(Context& context, nb::handle value);
/// `value` must be an array.
Array array_of(Context& context, const Value& value, Node written);
/// The length of an axis, as the type of loop indices.
ir::Value* runtime_extent(Context& context, const Array& array, int axis);

}  // namespace lanewise::frontend::kernel
