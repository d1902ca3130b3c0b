#include "runtime/dlpack.h"

#include <algorithm>
#include <memory>

namespace lanewise::runtime::dlpack {
namespace {

using ir::DType;

template <typename Managed>
struct Loan {
  Loan(const Array& array, Location location) : buffer(array.buffer), description(array, location) {
    managed.dl_tensor = description.tensor();
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { delete static_cast<Loan*>(self->manager_ctx); };
  }

  std::shared_ptr<Buffer> buffer;
  Description description;
  Managed managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): filled in at once.
};

std::optional<DType> by_width(int bits, DType narrowest) {
  for (int step = 0; step < 4; ++step) {
    if (bits == 8 << step) return static_cast<DType>(static_cast<int>(narrowest) + step);
  }
  return std::nullopt;
}

}  // namespace

DataType data_type_of(DType dtype) {
  TypeCode code = is_signed_integer(dtype) ? TypeCode::Int : TypeCode::UInt;
  if (is_float(dtype)) code = dtype == DType::BF16 ? TypeCode::BFloat : TypeCode::Float;
  if (dtype == DType::U1) code = TypeCode::Bool;
  return {code, static_cast<std::uint8_t>(8 * byte_size(dtype)), 1};
}

std::optional<DType> dtype_of(DataType type) {
  if (type.code == TypeCode::Float) {
    if (type.bits == 32) return DType::F32;
    if (type.bits == 64) return DType::F64;
    if (type.bits == 16) return DType::F16;
  }
  if (type.code == TypeCode::Int) return by_width(type.bits, DType::I8);
  if (type.code == TypeCode::UInt) return by_width(type.bits, DType::U8);
  if (type.code == TypeCode::BFloat && type.bits == 16) return DType::BF16;
  if (type.code == TypeCode::Bool && type.bits == 8) return DType::U1;
  return std::nullopt;
}

bool has_negative_stride(const Array& array) {
  return std::ranges::any_of(array.strides, [](std::int64_t stride) { return stride < 0; });
}

Description::Description(const Array& array, Location location)
    : extents_and_strides_(array.extents) {
  for (const std::int64_t bytes : array.strides) {
    extents_and_strides_.push_back(bytes / byte_size(array.dtype));
  }
  extents_and_strides_.reserve(1);  // Even an array of no axes must not have null strides.
  const bool is_empty = std::ranges::count(array.extents, 0) != 0;
  tensor_ = {.data = is_empty ? nullptr : array.data(),
             .device = location,
             .ndim = static_cast<std::int32_t>(array.extents.size()),
             .dtype = data_type_of(array.dtype),
             .shape = extents_and_strides_.data(),
             .strides = extents_and_strides_.data() + array.extents.size(),
             .byte_offset = 0};
}

ManagedTensor* lend(const Array& array, Location location, bool is_copy) {
  ManagedTensor& managed = (new Loan<ManagedTensor>(array, location))->managed;
  managed.version = kVersion;
  managed.flags = (array.read_only ? kReadOnly : 0) | (is_copy ? kIsCopied : 0);
  return &managed;
}

LegacyManagedTensor* lend_legacy(const Array& array, Location location) {
  return &(new Loan<LegacyManagedTensor>(array, location))->managed;
}

}  // namespace lanewise::runtime::dlpack
