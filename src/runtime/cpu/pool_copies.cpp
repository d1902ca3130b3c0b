#include "runtime/cpu/pool_copies.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "runtime/cpu/thread_pool.h"

namespace lanewise::runtime::cpu {
namespace {

using ir::DType;

/// An atomic costs about as much as paging in and merging this many scalars.
constexpr double kScalarsPerAtomic = 3;
/// For what is in use of all the copies of one pool.
constexpr double kMaxBytes = 1 << 30;
/// What one thread merges at a time.
constexpr std::size_t kPieceBytes = 1 << 16;

template <typename T>
void add_as(std::byte* target, const std::byte* copy, std::size_t bytes) {
  T* sums = reinterpret_cast<T*>(target);
  const T* terms = reinterpret_cast<const T*>(copy);
  for (std::size_t k = 0; k < bytes / sizeof(T); ++k) {
    if (terms[k] != 0) sums[k] += terms[k];
  }
}

/// Integers wrap, so their sign does not matter.
void add(DType dtype, std::byte* target, const std::byte* copy, std::size_t bytes) {
  if (dtype == DType::F32) return add_as<float>(target, copy, bytes);
  if (dtype == DType::F64) return add_as<double>(target, copy, bytes);
  if (byte_size(dtype) == 1) return add_as<std::uint8_t>(target, copy, bytes);
  if (byte_size(dtype) == 2) return add_as<std::uint16_t>(target, copy, bytes);
  if (byte_size(dtype) == 4) return add_as<std::uint32_t>(target, copy, bytes);
  add_as<std::uint64_t>(target, copy, bytes);
}

/// Adds all the copies of one array, a stretch of it in each piece.
class Merge final : public Job {
 public:
  Merge(DType dtype, std::byte* array, std::size_t bytes, std::vector<const std::byte*> copies)
      : dtype_(dtype), array_(array), bytes_(bytes), copies_(std::move(copies)) {}

  [[nodiscard]] std::uint64_t piece_count() const {
    return (bytes_ + kPieceBytes - 1) / kPieceBytes;
  }

  [[nodiscard]] bool run(std::uint64_t index) const noexcept override {
    const std::size_t first = index * kPieceBytes;
    for (const std::byte* copy : copies_) {
      add(dtype_, array_ + first, copy + first, std::min(kPieceBytes, bytes_ - first));
    }
    return true;
  }

 private:
  DType dtype_;
  std::byte* array_;
  std::size_t bytes_;
  std::vector<const std::byte*> copies_;
};

}  // namespace

void PoolCopies::Unmap::operator()(std::byte* data) const { munmap(data, bytes); }

PoolCopies::Copy PoolCopies::copy_for(const Share& share, std::int64_t count) const {
  const int size = byte_size(share.claim->update.dtype);
  const double copied = static_cast<double>(share.pool.used_end() - share.array) * threads_;
  if (copied > std::min(kScalarsPerAtomic * iterations_ * share.claim->scalars * size, kMaxBytes))
    return {};
  const auto bytes = static_cast<std::size_t>(count * size);
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return {};
  madvise(mapping, bytes, MADV_NOHUGEPAGE);
  return {static_cast<std::byte*>(mapping), {bytes}};
}

std::optional<void*> PoolCopies::claim(const abi::Claim& claim, void* array, std::int64_t high) {
  if (claim.update.combiner != ir::Opcode::Add) return std::nullopt;
  const std::optional<Pool> pool = find_pool(array);
  if (!pool) return std::nullopt;
  const std::thread::id thread = std::this_thread::get_id();
  const std::scoped_lock lock(mutex_);
  for (const Share& share : shares_) {
    if (share.claim == &claim && share.thread == thread) return share.copy.get();
  }
  Share& share =
      shares_.emplace_back(Share{thread, &claim, *pool, static_cast<std::byte*>(array), {}});
  share.copy = copy_for(share, high);
  return share.copy.get();
}

void PoolCopies::merge() noexcept {
  std::erase_if(shares_, [](const Share& share) { return !share.copy; });
  while (!shares_.empty()) {
    const Share& first = shares_.front();
    const abi::Claim* claim = first.claim;
    std::vector<const std::byte*> copies;
    for (const Share& share : shares_) {
      if (share.claim == claim) copies.push_back(share.copy.get());
    }
    const auto used = static_cast<std::size_t>(first.pool.used_end() - first.array);
    const Merge merge(claim->update.dtype, first.array,
                      std::min(used, first.copy.get_deleter().bytes), std::move(copies));
    run_in_parallel(merge, merge.piece_count(), threads_);
    std::erase_if(shares_, [&](const Share& share) { return share.claim == claim; });
  }
}

}  // namespace lanewise::runtime::cpu
