#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "runtime/device.h"

namespace lanewise::runtime {

/// A failed allocation that says how much was asked for.
class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(std::string message) : message_(std::move(message)) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

/// A block of a device's memory, shared by every array and view that lies in it.
class Buffer {
 public:
  /// Zeroed, and aligned to `kAlignment`. Throws `OutOfMemory`.
  static std::shared_ptr<Buffer> allocate(Device& device, std::size_t bytes);

  /// Adopts memory. `release` is called once, on whichever thread drops the last reference.
  Buffer(Device& device, std::byte* data, std::size_t bytes, std::function<void()> release);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  bool is_imported = false;  ///< Another library allocated it.

  /// How many buffers exist, by which tests find leaks.
  static std::size_t live_count();

 private:
  Device& device_;
  std::byte* data_;
  std::size_t size_;
  std::function<void()> release_;
};

}  // namespace lanewise::runtime
