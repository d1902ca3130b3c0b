#include "runtime/cuda/pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "runtime/buffer.h"

namespace lanewise::runtime::cuda {
namespace {

/// The idle memory that we keep from other libraries, in the pool and again in blocks set aside.
constexpr std::uint64_t kIdleBytes = std::uint64_t{256} << 20;

constexpr std::size_t kGranule = 256;

double gibibytes(std::size_t bytes) { return static_cast<double>(bytes) / 0x1p30; }

}  // namespace

Pool::Pool(const Card& card) : card_(card) {
  if (card.attribute(kHasMemoryPools) == 0) return;
  const Card::Scope scope(card);
  const PoolProperties properties{.allocation_type = kResidentAllocation,
                                  .location_type = kLocatedOnDevice,
                                  .location_id = card.ordinal()};
  std::uint64_t threshold = kIdleBytes;
  LW_CUDA(cuMemPoolCreate, &handle_, &properties);
  LW_CUDA(cuMemPoolSetAttribute, handle_, kReleaseThreshold, &threshold);
}

std::byte* Pool::allocate(std::size_t bytes, Stream stream) {
  Address address = 0;
  int status = try_allocate(address, bytes, stream);
  if (status == kOutOfMemory) {
    drain();
    status = try_allocate(address, bytes, stream);
  }
  if (status == kOutOfMemory) {
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    LW_CUDA(cuMemGetInfo, &free_bytes, &total_bytes);
    throw OutOfMemory(fmt::format(
        "cannot allocate {} bytes ({:.1f} GiB) on cuda:{}, which has {:.1f} of {:.1f} GiB free",
        bytes, gibibytes(bytes), card_.ordinal(), gibibytes(free_bytes), gibibytes(total_bytes)));
  }
  check(status, handle_ != nullptr ? "cuMemAllocFromPoolAsync" : "cuMemAlloc");
  return std::bit_cast<std::byte*>(address);
}

int Pool::try_allocate(Address& address, std::size_t bytes, Stream stream) {
  // Whole granules, so that an atomic on the last byte may touch the word around it.
  const std::size_t size = (std::max<std::size_t>(bytes, 1) + kGranule - 1) / kGranule * kGranule;
  return handle_ != nullptr ? driver().cuMemAllocFromPoolAsync(&address, size, handle_, stream)
                            : driver().cuMemAlloc(&address, size);
}

void Pool::free(std::byte* data, Stream stream) {
  const std::scoped_lock lock(mutex_);
  if (const auto exported = exported_.extract(data)) {
    set_aside_.push_back(data);
    bytes_set_aside_ += std::max(exported.mapped(), kGranule);
  } else {
    give_back(data, stream);
  }
}

void Pool::give_back(std::byte* data, Stream stream) {
  // A failure here is a sticky one, which the next checked call reports.
  if (handle_ != nullptr) {
    driver().cuMemFreeAsync(address_of(data), stream);
  } else {
    driver().cuMemFree(address_of(data));
  }
}

void Pool::mark_exported(std::byte* data, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  exported_.try_emplace(data, bytes);
}

bool Pool::should_drain() {
  const std::scoped_lock lock(mutex_);
  return bytes_set_aside_ > kIdleBytes;
}

void Pool::drain() {
  std::vector<std::byte*> blocks;
  {
    const std::scoped_lock lock(mutex_);
    blocks = std::exchange(set_aside_, {});
    bytes_set_aside_ = 0;
  }
  LW_CUDA(cuCtxSynchronize);
  for (std::byte* block : blocks) give_back(block, our_stream());
  LW_CUDA(cuStreamSynchronize, our_stream());
}

}  // namespace lanewise::runtime::cuda
