#pragma once

#include <Python.h>

#include "runtime/array.h"

namespace lanewise::python {

/// An argument's memory, as its library describes it.
struct BorrowedArray {
  /// Valid only until Python code runs.
  runtime::ArrayView view;
  /// For our own arrays, which know their element type; null for a foreign one, whose trailing axes
  /// form elements as the annotation says.
  const runtime::Array* own = nullptr;
};

/// Throws `Error` if this particular array cannot be used.
using ArrayReader = BorrowedArray (*)(PyObject* array);

/// The fastest way to read arrays of this type. It is slow to choose, so remember the answer.
/// Throws `Error` if the object is no array.
ArrayReader choose_reader(PyObject* object);

}  // namespace lanewise::python
