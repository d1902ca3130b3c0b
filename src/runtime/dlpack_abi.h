// The binary interface of DLPack 1.3, by which array libraries lend each other memory. A test
// compares every size, offset and constant with the official header.
#pragma once

#include <cstdint>

namespace lanewise::runtime::dlpack {

struct Version {
  std::uint32_t major;
  std::uint32_t minor;
};

inline constexpr Version kVersion{1, 3};

// NOLINTNEXTLINE(performance-enum-size): the interface fixes the width.
enum class DeviceType : std::int32_t { Cpu = 1, Cuda = 2, CudaHost = 3, CudaManaged = 13 };

struct Location {
  DeviceType type;
  std::int32_t id;
};

enum class TypeCode : std::uint8_t {
  Int = 0,
  UInt = 1,
  Float = 2,
  BFloat = 4,
  Complex = 5,
  Bool = 6,
};

struct DataType {
  TypeCode code;
  std::uint8_t bits;
  std::uint16_t lanes;
};

struct Tensor {
  void* data;
  Location device;
  std::int32_t ndim;
  DataType dtype;
  std::int64_t* shape;
  std::int64_t* strides;  ///< In items of all lanes. Null, from old producers, means C order.
  std::uint64_t byte_offset;
};

/// What came before versions. It cannot say that its memory is read-only.
struct LegacyManagedTensor {
  Tensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(LegacyManagedTensor* self);
};

inline constexpr std::uint64_t kReadOnly = 1;
inline constexpr std::uint64_t kIsCopied = 2;

/// Under another major version, only the members up to `deleter` mean anything.
struct ManagedTensor {
  Version version;
  void* manager_ctx;
  void (*deleter)(ManagedTensor* self);
  std::uint64_t flags;
  Tensor dl_tensor;
};

struct ExchangeHeader {
  Version version;
  ExchangeHeader* prev_api;  ///< A table for an older version, or null.
};

using SetError = void (*)(void* context, const char* kind, const char* message);

/// A Python class's C entry points. Each returns 0, or -1 having set an error. None synchronises.
struct ExchangeApi {
  ExchangeHeader header;
  int (*managed_tensor_allocator)(Tensor* prototype, ManagedTensor** out, void* error_context,
                                  SetError set_error);
  int (*managed_tensor_from_py_object_no_sync)(void* object, ManagedTensor** out);
  int (*managed_tensor_to_py_object_no_sync)(ManagedTensor* tensor, void** out_object);
  /// May be null. The result is valid only until Python code runs.
  int (*dltensor_from_py_object_no_sync)(void* object, Tensor* out);
  int (*current_work_stream)(DeviceType type, std::int32_t id, void** out_stream);
};

}  // namespace lanewise::runtime::dlpack
