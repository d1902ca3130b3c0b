// Python's access to our arrays in a GPU's memory. Reads wait, and deliver the log; writes are
// queued.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>

#include "python/array.h"

namespace lanewise::python {

/// `offset` is in bytes from the element at the origin. A vector or matrix is a copy whose
/// assignments write through.
nb::object get_device_element(nb::handle self, std::ptrdiff_t offset);
void set_device_element(const ArrayObject& self, std::ptrdiff_t offset, const Word* words);

void bind_device_arrays(nb::class_<ArrayObject> type);

}  // namespace lanewise::python
