#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "ir/type.h"
#include "runtime/array.h"

namespace lanewise::python {

/// An array over the memory of a capsule, or of anything that a kernel takes as an array. `dtype`
/// reinterprets the scalars, and `element` takes the last axes. Throws `Error`, having taken
/// nothing from a capsule, if they do not fit.
runtime::Array import_array(nanobind::handle source, std::optional<ir::DType> dtype,
                            ir::Shape element);

}  // namespace lanewise::python
