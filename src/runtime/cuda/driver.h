#pragma once

#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "runtime/cuda/driver_abi.h"

namespace lanewise::runtime::cuda {

/// CUDA is missing, has failed, or cannot do what was asked.
class DriverError : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

/// Why this process has no usable GPU; empty if it has one. The first call loads and initialises
/// the driver. Throws `DriverError` if the driver was started before a `fork`.
std::string why_unavailable();

/// Throws `DriverError` if there is no usable GPU.
const Driver& driver();

/// Whether a parent process started the driver, which leaves it unusable in this one.
bool is_inherited() noexcept;

/// Throws `DriverError`, with the driver's own words for the status.
[[noreturn]] void fail(int status, const char* call, const std::string& detail = {});

inline void check(int status, const char* call) {
  if (status != kSuccess) [[unlikely]] {
    fail(status, call);
  }
}

/// Calls the driver, and throws `DriverError` if that fails.
#define LW_CUDA(name, ...) \
  ::lanewise::runtime::cuda::check(::lanewise::runtime::cuda::driver().name(__VA_ARGS__), #name)

int device_count();
/// Such as 12040, for 12.4.
int driver_version();

inline Address address_of(const void* pointer) { return std::bit_cast<Address>(pointer); }

/// The stream with this handle. Zero is another name of the legacy default stream.
inline Stream stream_from(std::uintptr_t handle) {
  return std::bit_cast<Stream>(handle == 0 ? std::uintptr_t{kLegacyHandle} : handle);
}

/// The legacy default stream. PyTorch and CuPy use it unless told otherwise, so views of our arrays
/// stay ordered with their work.
inline Stream our_stream() { return stream_from(kLegacyHandle); }

}  // namespace lanewise::runtime::cuda
