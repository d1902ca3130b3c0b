#include "python/cuda/array_interface.h"

#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "python/cuda/news.h"
#include "python/devices.h"
#include "python/errors.h"

namespace lanewise::python {
namespace {

using Numbers = std::vector<std::int64_t>;

/// A missing entry reads as None.
template <typename T>
T entry(nb::handle description, const char* key) {
  T value{};
  if (!PyDict_Check(description.ptr()) || !nb::try_cast(description.attr("get")(key), value)) {
    throw Error(PyExc_BufferError, fmt::format("{} has no valid '{}'", kCudaInterface, key));
  }
  return value;
}

/// From NumPy's notation, such as "<f4".
dlpack::DataType read_type(const std::string& text) {
  static const std::map<char, dlpack::TypeCode> kCodes{{'i', dlpack::TypeCode::Int},
                                                       {'u', dlpack::TypeCode::UInt},
                                                       {'f', dlpack::TypeCode::Float},
                                                       {'b', dlpack::TypeCode::Bool}};
  if (text.size() != 3 || !kCodes.contains(text[1]) || text.find_first_of("1248") != 2) {
    throw Error(errors().runtime_type, fmt::format("arrays of dtype '{}' are not supported", text));
  }
  if (text[0] == '>' && text[2] != '1') {
    throw Error(PyExc_BufferError, "the array's bytes are swapped");
  }
  return {kCodes.at(text[1]), static_cast<std::uint8_t>(8 * (text[2] - '0')), 1};
}

/// The interface names no device, so the driver is asked.
runtime::Device& device_at(void* data) {
  const std::optional<cuda::Place> place = cuda::Place::of(data);
  if (place) return place->device();
  throw Error(PyExc_BufferError,
              fmt::format("{} gives an address that is not CUDA's", kCudaInterface));
}

}  // namespace

BorrowedArray read_cuda_interface(PyObject* object, Loans& loans) {
  const nb::object description = nb::getattr(object, kCudaInterface);
  const auto [address, read_only] = entry<std::pair<std::uintptr_t, bool>>(description, "data");
  if (!description.attr("get")("mask").is_none()) {
    throw Error(errors().runtime_type, "a kernel would ignore a masked array's mask");
  }
  Numbers shape = entry<Numbers>(description, "shape");
  auto strides = entry<std::optional<Numbers>>(description, "strides");
  const auto stream = entry<std::optional<std::uintptr_t>>(description, "stream");
  dlpack::Tensor tensor{.data = std::bit_cast<void*>(address),
                        .device = {dlpack::DeviceType::Cpu, 0},
                        .ndim = static_cast<std::int32_t>(shape.size()),
                        .dtype = read_type(entry<std::string>(description, "typestr")),
                        .shape = shape.data()};
  if (strides) {
    const int bytes = tensor.dtype.bits / 8;
    if (strides->size() != shape.size()) {
      throw Error(PyExc_BufferError, fmt::format("{} has no valid 'strides'", kCudaInterface));
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] > 1 && (*strides)[axis] % bytes != 0) {
        throw Error(PyExc_BufferError, "the array's strides are not whole numbers of scalars");
      }
      (*strides)[axis] /= bytes;
    }
    tensor.strides = strides->data();
  }
  BorrowedArray array = read_tensor(tensor, object, loans);
  array.view.read_only = read_only;
  if (std::ranges::count(shape, 0) != 0) return array;
  array.device = &device_at(tensor.data);
  if (stream) note_stream(*array.device, *stream, /*is_current=*/false, loans);
  return array;
}

}  // namespace lanewise::python
