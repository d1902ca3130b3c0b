// All that we use of NumPy's C API. Built against NumPy 2, it runs on 1.x too.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string_view>

#include "runtime/array.h"

namespace lanewise::python {

namespace nb = nanobind;

void import_numpy();

/// Subclasses count.
bool is_numpy_array_type(PyTypeObject* type);
bool is_masked_array_type(PyTypeObject* type);

/// Reads the array's struct. The view borrows from it, so use it before any Python code runs.
/// Throws `Error` for a dtype that kernels lack, or one with swapped bytes.
runtime::ArrayView read_numpy_array(PyObject* array);

/// A NumPy array over the view's memory, which `owner` keeps alive.
nb::object numpy_view(const runtime::ArrayView& view, nb::handle owner);

/// A new, uninitialised array in C order, and its memory.
nb::object new_numpy_array(ir::DType dtype, ir::Shape shape, std::byte*& data);

/// Whether the object is a NumPy scalar of a boolean type, or of a complex one.
bool is_numpy_bool(nb::handle object);
bool is_numpy_complex(nb::handle object);

/// The bytes of a NumPy scalar that is a boolean or a number of up to 64 bits per part.
std::optional<std::string_view> numpy_scalar_bytes(nb::handle object);

}  // namespace lanewise::python
