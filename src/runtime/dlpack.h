// Our arrays in DLPack's terms.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/array.h"
#include "runtime/dlpack_abi.h"

namespace lanewise::runtime::dlpack {

DataType data_type_of(ir::DType dtype);
/// The type of one lane, if kernels have it.
std::optional<ir::DType> dtype_of(DataType type);

/// DLPack allows these, but PyTorch aborts on them, so we never export one.
bool has_negative_stride(const Array& array);

/// A `Tensor` and the extents and strides that it points to. It does not keep the memory alive.
class Description {
 public:
  Description(const Array& array, Location location);
  Description(const Description&) = delete;
  Description& operator=(const Description&) = delete;
  ~Description() = default;

  [[nodiscard]] const Tensor& tensor() const { return tensor_; }

 private:
  std::vector<std::int64_t> extents_and_strides_;
  Tensor tensor_;
};

/// The result shares the array's buffer until its deleter is called, on any thread at any time.
ManagedTensor* lend(const Array& array, Location location, bool is_copy);
LegacyManagedTensor* lend_legacy(const Array& array, Location location);

}  // namespace lanewise::runtime::dlpack
