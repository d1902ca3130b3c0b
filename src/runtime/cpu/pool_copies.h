#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "runtime/launch_abi.h"
#include "runtime/pools.h"

namespace lanewise::runtime::cpu {

/// Lets the threads of one task add to a sparse field without atomics.
///
/// The task may take new slots as it runs, so a copy reserves as much as the pool does. Fresh pages
/// are zero, and only those that a thread adds to cost anything. No thread gets the pool itself,
/// which leaves it to the atomics of any that go without a copy.
class PoolCopies {
 public:
  PoolCopies(double iterations, int threads) : iterations_(iterations), threads_(threads) {}

  /// As `abi::Services::claim`, or nothing unless the claim is for a sum in a pool.
  std::optional<void*> claim(const abi::Claim& claim, void* array, std::int64_t high);

  /// Adds the copies to their pools.
  void merge() noexcept;

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* data) const;
  };
  using Copy = std::unique_ptr<std::byte, Unmap>;

  struct Share {
    std::thread::id thread;
    const abi::Claim* claim;
    Pool pool;
    std::byte* array;
    Copy copy;  ///< Null if the thread uses atomics.
  };

  [[nodiscard]] Copy copy_for(const Share& share, std::int64_t count) const;

  double iterations_;
  int threads_;
  std::mutex mutex_;
  std::vector<Share> shares_;
};

}  // namespace lanewise::runtime::cpu
