#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/launch_abi.h"

namespace lanewise::runtime {

class Launch;

/// Every allocation starts on a multiple of this: a cache line, and what JAX needs to share it.
inline constexpr std::size_t kAlignment = 64;

/// Where arrays live and tasks run. A device lasts as long as the process, so memory can be
/// released on any thread at any time.
class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  /// Zeroed memory. If there is not enough, it returns null or throws an `OutOfMemory` of its own.
  [[nodiscard]] virtual std::byte* allocate(std::size_t bytes) = 0;
  virtual void release(std::byte* data, std::size_t bytes) noexcept = 0;

  /// Does the work of `abi::Services::launch`.
  virtual void run(Launch& launch, const abi::Task& task, const Word* arguments,
                   const std::int64_t* box, Word* results) noexcept = 0;
  /// Waits for every task that was started.
  virtual void synchronize() = 0;

  /// Whether host code can address this device's memory, and the reverse.
  [[nodiscard]] bool is_host() const { return is_host_; }

 protected:
  explicit constexpr Device(bool is_host) : is_host_(is_host) {}
  ~Device() = default;

 private:
  bool is_host_;
};

}  // namespace lanewise::runtime
