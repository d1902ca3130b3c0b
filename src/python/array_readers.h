#pragma once

#include <nanobind/nanobind.h>

#include "python/borrowed_array.h"
#include "runtime/dlpack_abi.h"

namespace lanewise::python {

/// The fastest way to read arrays of one Python type.
struct ArrayReader {
  using Exchange = const runtime::dlpack::ExchangeApi*;

  /// Throws `Error` if this particular array cannot be used. May run Python code.
  BorrowedArray operator()(PyObject* array, Loans& loans) const {
    return read(array, exchange, loans);
  }

  BorrowedArray (*read)(PyObject* array, Exchange exchange, Loans& loans) = nullptr;
  Exchange exchange = nullptr;  ///< The type's C entry points, if it has them.
};

/// Throws `Error` if the object is no array.
ArrayReader choose_reader(PyObject* object);

/// The array's `.grad`, or None. A PyTorch tensor that requires one and lacks it gets zeros.
nb::object gradient_of(nb::handle array);

/// Through the exchange API if there is one, and otherwise through `__dlpack__`.
BorrowedArray read_producer(PyObject* array, ArrayReader::Exchange exchange, Loans& loans);

}  // namespace lanewise::python
