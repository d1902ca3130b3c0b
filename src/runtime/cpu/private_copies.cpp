#include "runtime/cpu/private_copies.h"

#include <bit>
#include <vector>

#include "runtime/cpu/merge_copies.h"

namespace lanewise::runtime::cpu {
namespace {

/// An atomic costs about as much as filling and merging this many scalars.
constexpr double kScalarsPerAtomic = 4;
/// For all the copies of one array.
constexpr double kMaxBytes = 1 << 30;

}  // namespace

void* PrivateCopies::claim(const abi::Claim& claim, void* array, std::int64_t low,
                           std::int64_t high) {
  if (const auto own = pools_.claim(claim, array, high)) return *own;
  const std::int64_t size = byte_size(claim.update.dtype);
  const std::int64_t count = high - low;
  const double copied = static_cast<double>(count) * threads_;
  if (copied > kScalarsPerAtomic * iterations_ * claim.scalars ||
      copied * static_cast<double>(size) > kMaxBytes) {
    return nullptr;
  }
  const auto address_for = [&](const Share& share) {
    if (!share.copy) return array;
    return std::bit_cast<void*>(std::bit_cast<std::intptr_t>(share.copy.get()) - (low * size));
  };

  std::unique_lock lock(mutex_);
  bool is_taken = false;
  for (const Share& share : shares_) {
    if (share.claim != &claim) continue;
    if (share.thread == std::this_thread::get_id()) return address_for(share);
    is_taken = true;
  }
  const Share& share = shares_.emplace_back(
      Share{std::this_thread::get_id(), &claim, static_cast<std::byte*>(array) + (low * size),
            count, is_taken ? std::make_unique_for_overwrite<std::byte[]>(count * size) : nullptr});
  lock.unlock();
  if (is_taken) fill_with_identity(claim.update, share.copy.get(), count);
  return address_for(share);
}

void PrivateCopies::merge() noexcept {
  pools_.merge();
  for (const Share& owner : shares_) {
    if (owner.copy) continue;
    std::vector<const std::byte*> copies;
    for (const Share& share : shares_) {
      if (share.claim == owner.claim && share.copy) copies.push_back(share.copy.get());
    }
    merge_copies(owner.claim->update, owner.target, copies, owner.count, threads_);
  }
}

}  // namespace lanewise::runtime::cpu
