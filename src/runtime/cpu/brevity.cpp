#include "runtime/cpu/brevity.h"

#include <algorithm>
#include <array>
#include <bit>

namespace lanewise::runtime::cpu {
namespace {

/// Sharing less work than this costs about as much as it saves.
constexpr auto kBrief = std::chrono::microseconds(5);
/// A long launch that was expected to be brief runs its first blocks alone, so one must be sure.
constexpr int kStreak = 8;

/// Tasks that collide share a streak, which the next long launch ends.
std::atomic<std::uint8_t>& streak_of(const abi::Task& task) {
  constexpr int kBits = 12;
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  static std::array<std::atomic<std::uint8_t>, 1U << kBits> streaks;
  return streaks[(std::bit_cast<std::uintptr_t>(task.entry) * kGoldenRatio) >> (64 - kBits)];
}

}  // namespace

Brevity::Brevity(const abi::Task& task) : streak_(streak_of(task)) {}

Brevity::~Brevity() {
  const int streak = holds() ? std::min(streak_.load(std::memory_order_relaxed) + 1, kStreak) : 0;
  streak_.store(static_cast<std::uint8_t>(streak), std::memory_order_relaxed);
}

bool Brevity::is_expected() const { return streak_.load(std::memory_order_relaxed) == kStreak; }

bool Brevity::holds() const { return std::chrono::steady_clock::now() - start_ < kBrief; }

}  // namespace lanewise::runtime::cpu
