#include "python/devices.h"

#include <fmt/core.h>

#include "python/errors.h"
#include "runtime/cpu/cpu_device.h"

namespace lanewise::python {

using dlpack::DeviceType;

runtime::Device& device_of(const dlpack::Tensor& tensor) {
  const DeviceType type = tensor.device.type;
  if (type == DeviceType::Cpu || type == DeviceType::CudaHost) return runtime::cpu::device();
  if (type == DeviceType::Cuda || type == DeviceType::CudaManaged) {
    throw Error(errors().runtime, "the array is in CUDA memory, but there is no CUDA driver");
  }
  throw Error(PyExc_BufferError,
              fmt::format("DLPack device type {} is not supported", static_cast<int>(type)));
}

dlpack::Location location_of(const runtime::Device& /*device*/) { return {DeviceType::Cpu, 0}; }

nb::object stream_for(nb::handle /*producer*/) { return nb::none(); }

void order_consumer(const runtime::Array& /*array*/, nb::handle stream) {
  if (stream.is_none()) return;
  if (!PyLong_Check(stream.ptr()) || PyBool_Check(stream.ptr())) {
    throw Error(PyExc_TypeError, "stream must be an integer or None, not " + class_name(stream));
  }
  if (stream.equal(nb::int_(-1))) return;
  if (stream < nb::int_(-1)) {
    throw Error(PyExc_ValueError, "stream must be -1 or more, not " + brief_repr(stream));
  }
  throw Error(PyExc_ValueError, "the array is in host memory, so stream must be None or -1, not " +
                                    brief_repr(stream));
}

void* work_stream(dlpack::Location /*location*/) { return nullptr; }

}  // namespace lanewise::python
