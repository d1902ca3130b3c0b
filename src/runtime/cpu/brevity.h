#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "runtime/launch_abi.h"

namespace lanewise::runtime::cpu {

/// Times one launch of a task whose cost the compiler could not bound, so that a task that keeps
/// proving brief stops paying for threads. It decides only who runs a block, never how blocks are
/// cut, so a reduction's bits do not depend on it.
class Brevity {
 public:
  explicit Brevity(const abi::Task& task);
  Brevity(const Brevity&) = delete;
  Brevity& operator=(const Brevity&) = delete;
  ~Brevity();

  /// Whether the last several launches were all brief.
  [[nodiscard]] bool is_expected() const;
  /// Whether this one is, so far.
  [[nodiscard]] bool holds() const;

 private:
  std::atomic<std::uint8_t>& streak_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace lanewise::runtime::cpu
