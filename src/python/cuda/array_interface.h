// Version 3 of the CUDA Array Interface, as a consumer. Python builds the dict that we export.
#pragma once

#include "python/borrowed_array.h"

namespace lanewise::python {

inline constexpr const char* kCudaInterface = "__cuda_array_interface__";

/// Throws `Error` if kernels cannot use the array.
BorrowedArray read_cuda_interface(PyObject* object, Loans& loans);

}  // namespace lanewise::python
