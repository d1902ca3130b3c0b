// What PyTorch's tensors need beyond DLPack, which knows nothing of lazy negation, gradients or
// version counters. We do not link to PyTorch, and use it only once the program has.
#pragma once

#include <nanobind/nanobind.h>

#include <span>

#include "python/array_readers.h"

namespace lanewise::python {

/// For a call, this also gives a leaf that requires grad a zero `.grad` if it has none.
BorrowedArray read_torch(PyObject* tensor, ArrayReader::Exchange exchange, Loans& loans);

nb::object torch_gradient(PyObject* tensor);

/// Tells autograd that these tensors have changed, so that it refuses to use their saved values.
void raise_versions(std::span<PyObject* const> tensors);

}  // namespace lanewise::python
