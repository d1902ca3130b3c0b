#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/buffer.h"
#include "runtime/device.h"
#include "runtime/launch_abi.h"

namespace lanewise::runtime {

/// The sites whose access out of bounds is already on record. It outlives a launch, so a kernel
/// that reads past an edge at every call pays one load for each fault.
class RecordedSites {
 public:
  explicit RecordedSites(std::size_t site_count) : flags_(site_count + 1) {}

  /// Returns whether the site is new.
  bool insert(Site site) {
    std::atomic<bool>& flag = flag_of(site);
    return !flag.load(std::memory_order_relaxed) && !flag.exchange(true);
  }
  void erase(Site site) { flag_of(site) = false; }

 private:
  std::atomic<bool>& flag_of(Site site) { return flags_[site < flags_.size() ? site : kNoSite]; }

  std::vector<std::atomic<bool>> flags_;
};

struct BadAccess {
  Site site = kNoSite;
  bool is_component = false;
  std::vector<abi::Subscript> subscripts;
};

struct FailedCheck {
  Site site = kNoSite;
  std::string message;
};

/// What a launch has to tell the user. Of the errors, only the first is kept.
struct Outcome {
  std::string printed;
  std::vector<BadAccess> skipped_accesses;
  std::optional<BadAccess> fatal_access;
  std::optional<FailedCheck> failed_check;
  bool ran_out_of_memory = false;
};

/// The state of one call of a kernel. Making one allocates nothing unless the frame is large.
class Launch : public abi::Context {
 public:
  Launch(Device& device, int thread_count, RecordedSites& recorded, std::size_t frame_bytes);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  virtual ~Launch() = default;

  /// The most threads that a task may use, the caller's included.
  [[nodiscard]] int thread_count() const { return thread_count_; }
  [[nodiscard]] bool is_cancelled() const { return cancelled.load(std::memory_order_relaxed) != 0; }

  /// Says, on the calling thread, that work follows which is not provably short.
  void expect_long_work() noexcept {
    if (!is_long_) on_long_work();
    is_long_ = true;
  }

  /// Null if there is nothing to tell. Valid once the kernel has returned.
  [[nodiscard]] const Outcome* outcome() const { return outcome_.get(); }

 protected:
  /// Called at most once. It is where a caller lets go of the locks that others are waiting for.
  virtual void on_long_work() noexcept {}

 private:
  struct Handlers;

  /// Enough for the few scalars that a kernel's tasks usually share.
  static constexpr std::size_t kInlineFrameBytes = 256;

  Device& device_;
  RecordedSites& recorded_;
  int thread_count_;
  bool is_long_ = false;
  std::mutex outcome_mutex_;
  std::unique_ptr<Outcome> outcome_;
  std::shared_ptr<Buffer> large_frame_;
  alignas(kAlignment) std::byte inline_frame_[kInlineFrameBytes];
};

/// The key of the random streams for the launch that is `count`th among those that use any.
std::uint64_t random_key_for(std::uint64_t seed, std::uint64_t count);

}  // namespace lanewise::runtime
