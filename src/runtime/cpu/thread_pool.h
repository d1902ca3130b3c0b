#pragma once

#include <cstdint>

namespace lanewise::runtime::cpu {

inline constexpr int kMaxThreads = 4096;

/// Numbered pieces of work that may run in any order, or at once.
class Job {
 public:
  /// Returns false if this thread should start no more pieces.
  [[nodiscard]] virtual bool run(std::uint64_t index) const noexcept = 0;

 protected:
  ~Job() = default;
};

/// Runs pieces `first` to `count - 1` on up to `threads` threads, this one among them, and returns
/// when they have finished. One thread runs them in order.
///
/// The process has one pool, which grows on demand and starts afresh in a forked child. While it is
/// serving one caller, another works alone until it is free, so callers never wait for each other.
void run_in_parallel(const Job& job, std::uint64_t count, int threads,
                     std::uint64_t first = 0) noexcept;

}  // namespace lanewise::runtime::cpu
