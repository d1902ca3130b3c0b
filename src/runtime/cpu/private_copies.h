#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "runtime/cpu/pool_copies.h"
#include "runtime/launch_abi.h"

namespace lanewise::runtime::cpu {

/// Lets the threads of one task update an array without atomics. The first to claim the array gets
/// the array itself, and each of the others a copy that starts as the combiner's identity.
class PrivateCopies {
 public:
  PrivateCopies(double iterations, int threads) : iterations_(iterations), threads_(threads) {}

  /// As `abi::Services::claim`. It gives null, to every thread alike, if copies would take longer
  /// to fill and merge than the atomics that they save. Throws `std::bad_alloc`.
  void* claim(const abi::Claim& claim, void* array, std::int64_t low, std::int64_t high);

  /// Combines the copies into their arrays.
  void merge() noexcept;

 private:
  struct Share {
    std::thread::id thread;
    const abi::Claim* claim;
    std::byte* target;  ///< The lowest scalar that was claimed.
    std::int64_t count;
    std::unique_ptr<std::byte[]> copy;  ///< Null for the thread that has the array itself.
  };

  double iterations_;
  int threads_;
  PoolCopies pools_{iterations_, threads_};
  std::mutex mutex_;
  std::list<Share> shares_;
};

}  // namespace lanewise::runtime::cpu
