#include "python/borrowed_array.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "python/capsules.h"
#include "python/devices.h"
#include "python/errors.h"
#include "runtime/cpu/cpu_device.h"
#include "runtime/dlpack.h"

namespace lanewise::python {
namespace {

using dlpack::TypeCode;

[[noreturn, gnu::cold]] void refuse_type(dlpack::DataType type) {
  const std::string name = type.code == TypeCode::Complex
                               ? fmt::format("complex{}", type.bits)
                               : fmt::format("(DLPack code {}, {} bits, {} lanes)",
                                             static_cast<int>(type.code), type.bits, type.lanes);
  throw Error(errors().runtime_type, fmt::format("arrays of dtype {} are not supported", name));
}

[[noreturn, gnu::cold]] void refuse(const char* problem) {
  throw Error(PyExc_BufferError, problem);
}

void check_axis_count(std::int64_t count) {
  if (count <= Loans::kMaxAxes) return;
  throw Error(PyExc_ValueError, fmt::format("expected an array of at most {} dimensions, got {}",
                                            runtime::kMaxRank, count));
}

/// From the syntax of Python's `struct` module.
ir::DType dtype_of_format(std::string_view format, Py_ssize_t item_bytes) {
  static_assert(std::endian::native == std::endian::little);
  const std::string_view order = format.substr(0, format.find_first_not_of("@=<>!"));
  const std::string_view letter = format.substr(order.size());
  std::optional<ir::DType> dtype;
  for (const auto& [letters, code] :
       {std::pair{"bhilqn", TypeCode::Int}, std::pair{"BHILQN", TypeCode::UInt},
        std::pair{"efd", TypeCode::Float}, std::pair{"?", TypeCode::Bool}}) {
    if (letter.size() != 1 || letter.find_first_of(letters) != 0 || item_bytes > 8) continue;
    dtype = dlpack::dtype_of({code, static_cast<std::uint8_t>(8 * item_bytes), 1});
  }
  if (!dtype) {
    throw Error(errors().runtime_type,
                fmt::format("buffers of format '{}' are not supported", format));
  }
  if (item_bytes > 1 && (order == ">" || order == "!")) refuse("the buffer's bytes are swapped");
  return *dtype;
}

}  // namespace

BorrowedArray read_tensor(const dlpack::Tensor& tensor, PyObject* owner, Loans& loans) {
  runtime::Device& device = device_of(tensor);
  const std::optional<ir::DType> dtype = dlpack::dtype_of(tensor.dtype);
  if (!dtype || tensor.dtype.lanes == 0) refuse_type(tensor.dtype);
  if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.shape == nullptr)) {
    refuse("the array's shape is missing, or has a negative length");
  }
  const bool has_lanes = tensor.dtype.lanes > 1;
  check_axis_count(std::int64_t{tensor.ndim} + (has_lanes ? 1 : 0));
  if (has_lanes) {
    loans.extents[tensor.ndim] = tensor.dtype.lanes;
    loans.strides[tensor.ndim] = byte_size(*dtype);
  }

  const std::int64_t item_bytes = std::int64_t{tensor.dtype.lanes} * byte_size(*dtype);
  std::int64_t compact_bytes = item_bytes;
  bool overflows = false;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    const std::int64_t extent = loans.extents[axis] = tensor.shape[axis];
    if (extent < 0) refuse("the array's shape has a negative extent");
    std::int64_t& stride = loans.strides[axis] = compact_bytes;
    if (tensor.strides != nullptr && extent > 1) {
      std::int64_t reach = 0;
      overflows |= __builtin_mul_overflow(tensor.strides[axis], item_bytes, &stride);
      overflows |= __builtin_mul_overflow(stride, extent, &reach);
    }
    overflows |= __builtin_mul_overflow(compact_bytes, extent, &compact_bytes);
  }
  if (overflows) refuse("the array's shape or strides span 2**63 bytes or more");
  if (tensor.data == nullptr && compact_bytes != 0) {
    refuse("the array has a shape but no memory, as a fake or lazy tensor does");
  }
  return {.view = {.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset,
                   .extents = loans.extents.data(),
                   .strides = loans.strides.data(),
                   .axis_count = tensor.ndim + (has_lanes ? 1 : 0),
                   .dtype = *dtype},
          .device = &device,
          .owner = owner};
}

BorrowedArray read_capsule(nb::object capsule, Loans& loans) {
  const CapsuleContents contents = open_capsule(capsule);
  BorrowedArray array = read_tensor(contents.tensor, loans.hold(std::move(capsule)), loans);
  array.view.read_only = (contents.flags & dlpack::kReadOnly) != 0;
  return array;
}

BorrowedArray read_buffer(nb::handle object, Loans& loans) {
  PyObject* memory = loans.hold(checked(PyMemoryView_FromObject(object.ptr())));
  const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(memory);
  if (buffer.suboffsets != nullptr) refuse("the buffer is an array of pointers");
  check_axis_count(buffer.ndim);
  return {.view = {.data = static_cast<std::byte*>(buffer.buf),
                   .extents = buffer.shape,
                   .strides = buffer.strides,
                   .axis_count = buffer.ndim,
                   .dtype = dtype_of_format(buffer.format, buffer.itemsize),
                   .read_only = buffer.readonly != 0},
          .device = &runtime::cpu::device(),
          .owner = memory};
}

void refuse_misaligned(ir::DType dtype) {
  throw Error(PyExc_BufferError,
              fmt::format("the array is misaligned: its address and strides must be multiples of "
                          "{} bytes; pass a copy",
                          byte_size(dtype)));
}

}  // namespace lanewise::python
