#include "runtime/cpu/pool_copies.h"

#include <sys/mman.h>

#include <algorithm>

#include "runtime/cpu/merge_copies.h"

namespace lanewise::runtime::cpu {
namespace {

/// An atomic costs about as much as paging in and merging this many scalars.
constexpr double kScalarsPerAtomic = 3;
/// For what is in use of all the copies of one pool.
constexpr double kMaxBytes = 1 << 30;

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
    const auto bytes = static_cast<std::int64_t>(std::min(used, first.copy.get_deleter().bytes));
    merge_copies(claim->update, first.array, copies, bytes / byte_size(claim->update.dtype),
                 threads_);
    std::erase_if(shares_, [&](const Share& share) { return share.claim == claim; });
  }
}

}  // namespace lanewise::runtime::cpu
