// Our arrays as DLPack producers. Whether to copy instead is decided in Python.
#pragma once

#include <nanobind/nanobind.h>

#include "python/array.h"

namespace lanewise::python {

/// A capsule that shares the array's memory, ready for use on `stream`. A legacy capsule forgets
/// that the memory is read-only. Throws `Error` for a negative stride.
nb::object export_capsule(const ArrayObject& self, bool versioned, bool is_copy, nb::handle stream);

/// The capsule of our table of C entry points.
nb::object exchange_api();

}  // namespace lanewise::python
