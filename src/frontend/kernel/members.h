// What `object[index]` and `object.name` mean. `written` is the object in the user's source.
#pragma once

#include "frontend/context.h"

namespace lanewise::frontend::kernel {

Value subscript_of(Context& context, const Value& object, const Value& index, Node written);
Value attribute_of(Context& context, const Value& object, nb::handle name, Node written);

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
