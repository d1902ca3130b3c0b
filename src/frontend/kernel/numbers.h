// How values become IR numbers, and how numbers of different types meet.
#pragma once

#include <cstdint>
#include <optional>

#include "frontend/context.h"

namespace lanewise::frontend::kernel {

/// Whether it is a Python or NumPy bool, integer or float.
bool is_static_scalar(nb::handle value);
/// Whether it is a `Matrix` made in Python.
bool is_static_matrix(nb::handle value);
/// Whether it is one of those two, or a runtime scalar, vector or matrix.
bool is_number(nb::handle value);

/// The value of a static integer, or of a runtime one that is plainly a constant.
std::optional<std::int64_t> known_integer(Context& context, nb::handle value);
/// Throws unless there is one. `what` names the value's role.
std::int64_t static_integer(Context& context, nb::handle value, const char* what);

/// Constants take the default types, references are read, and sequences become vectors or matrices.
ir::Value* to_ir(Context& context, nb::handle value);
/// `to_ir`, with each component cast by itself so that none is rounded on the way.
ir::Value* to_ir(Context& context, nb::handle value, ir::DType dtype);
/// A static scalar as an exact constant.
ir::Value* literal(Context& context, nb::handle value, ir::DType dtype);
/// A scalar u1.
ir::Value* to_condition(Context& context, nb::handle value);

/// A float beats an integer, then the wider type wins, then the unsigned one.
ir::DType promote(ir::DType a, ir::DType b);
/// The promoted dtype, and the one shape that the values have unless they are scalars.
ir::Type common_type(Context& context, ir::ValueSpan values);
/// Casts, and broadcasts a scalar.
ir::Value* coerce(Context& context, ir::Value* value, const ir::Type& type);
/// `coerce` for a store: checks the shape, and warns of narrowing.
ir::Value* convert_for_store(Context& context, nb::handle value, const ir::Type& target);

/// Throws unless a vector or matrix can have this many.
void check_component_count(const Context& context, std::int64_t count);

}  // namespace lanewise::frontend::kernel
