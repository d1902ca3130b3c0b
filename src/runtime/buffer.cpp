#include "runtime/buffer.h"

#include <fmt/core.h>

#include <atomic>

namespace lanewise::runtime {
namespace {

std::atomic<std::size_t> live_buffers = 0;

}  // namespace

std::shared_ptr<Buffer> Buffer::allocate(Device& device, std::size_t bytes) {
  std::byte* data = device.allocate(bytes);
  if (data == nullptr) {
    throw OutOfMemory(fmt::format("cannot allocate {} bytes ({:.1f} GiB)", bytes,
                                  static_cast<double>(bytes) / 0x1p30));
  }
  return std::make_shared<Buffer>(device, data, bytes,
                                  [&device, data, bytes] { device.release(data, bytes); });
}

Buffer::Buffer(Device& device, std::byte* data, std::size_t bytes, std::function<void()> release)
    : device_(device), data_(data), size_(bytes), release_(std::move(release)) {
  ++live_buffers;
}

Buffer::~Buffer() {
  release_();
  --live_buffers;
}

std::size_t Buffer::live_count() { return live_buffers; }

}  // namespace lanewise::runtime
