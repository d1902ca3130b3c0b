// Structs, and arrays of them: static containers with named members, any of which may be a symbol.
// `lanewise/_lang/struct.py` has their classes.
#pragma once

#include <functional>

#include "frontend/python.h"

namespace lanewise::frontend {

/// Whether it is a struct or an array of structs.
bool is_record(nb::handle value);
bool is_struct(nb::handle value);
inline bool is_struct_array(nb::handle value) { return is_record(value) && !is_struct(value); }

/// By name, in the order of their declaration.
nb::dict members_of(nb::handle record);
/// A `StructType`, or None for an untyped struct.
Value struct_type_of(nb::handle record);

Value make_struct(const nb::dict& members, nb::handle struct_type);
/// A record of the class and type of `model`.
Value with_members(nb::handle model, const nb::dict& members);
/// A record like this one, with each member replaced.
Value map_members(nb::handle record, const std::function<Value(const Value&)>& replace);

/// An array that has the shape of `value`, if that is an array of structs; otherwise `value`.
Value first_leaf(const Value& value);

}  // namespace lanewise::frontend
