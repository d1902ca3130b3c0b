// Scalars, vectors and matrices, between Python objects and the words that kernels use.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <span>
#include <string>

#include "ir/scalar.h"
#include "ir/type.h"

namespace lanewise::python {

namespace nb = nanobind;

enum class Conversion : std::uint8_t {
  Argument,  ///< A float is no integer, and a scalar is no vector.
  Store,     ///< As in a kernel: a float truncates, and a scalar fills every component.
};

/// Throws `Error` if the object is not a number, or is outside an integer dtype's range.
Word read_scalar(nb::handle object, ir::DType dtype, Conversion conversion);

/// Reads a number, `Matrix`, NumPy array or nested sequence into a word for each component.
void read_components(nb::handle object, ir::DType dtype, ir::Shape shape, Conversion conversion,
                     Word* words);

/// An int (for u1 too) or a float.
nb::object to_python(ir::Scalar scalar);

/// A number, or a `Matrix` that owns its components.
nb::object to_python(ir::DType dtype, ir::Shape shape, const Word* words);

/// The `Matrix` or `Vector` whose components are this NumPy array's.
nb::object wrap_as_matrix(nb::handle array, int rank);

/// The NumPy array that holds a `Matrix`'s components; any other object as it is.
nb::object unwrap_matrix(nb::handle object);

/// From a Python tuple of up to two extents.
ir::Shape read_shape(nb::handle extents);

/// As Python writes a tuple: "(3,)".
std::string tuple_text(std::span<const std::int64_t> numbers);
std::string tuple_text(ir::Shape shape);

}  // namespace lanewise::python
