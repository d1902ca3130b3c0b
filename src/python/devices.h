// Where shared memory lies, and how its users' work is ordered. All that exchanging arrays needs to
// know of a kind of device is here.
#pragma once

#include <nanobind/nanobind.h>

#include "runtime/array.h"
#include "runtime/device.h"
#include "runtime/dlpack_abi.h"

namespace lanewise::python {

namespace nb = nanobind;
namespace dlpack = runtime::dlpack;

/// The device that holds a tensor's memory. Throws `Error` if we cannot use it.
runtime::Device& device_of(const dlpack::Tensor& tensor);
dlpack::Location location_of(const runtime::Device& device);

/// The `stream` with which to call this object's `__dlpack__`.
nb::object stream_for(nb::handle producer);

/// Makes the `stream` that our `__dlpack__` was given wait for the work that is pending on the
/// array. Throws `Error` if it is no stream for that device.
void order_consumer(const runtime::Array& array, nb::handle stream);

/// The handle of the stream on which our work for that device is queued; null for the host.
void* work_stream(dlpack::Location location);

}  // namespace lanewise::python
