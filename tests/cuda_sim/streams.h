// Queued work is a graph, and nothing in it runs until the host waits for something. Then only
// the ancestors of that thing run, the newest first where the graph leaves a choice. So a consumer
// that lacks a dependency runs ahead of its producer, every time.

#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda_sim/error.h"

namespace cuda_sim {

struct Context;

struct Work {
  Context* context = nullptr;
  uint64_t sequence = 0;
  std::vector<std::shared_ptr<Work>> after;
  /// Does some of the work and returns whether that was all. Empty for events and waits.
  std::function<bool()> step;
  bool survives_faults = false;
  bool running = false;
  bool done = false;
  unsigned polls = 0;
  std::chrono::steady_clock::time_point finished;
};

using WorkPtr = std::shared_ptr<Work>;

struct Stream {
  Context* context = nullptr;
  bool blocking = true;  ///< It synchronises with the legacy stream.
  bool capturing = false;
  unsigned depth = 0;
  WorkPtr last;
};

struct Context {
  int device = 0;
  int references = 0;
  uint64_t used_bytes = 0;
  size_t stack_limit = 1024;  ///< Only recorded.
  Error fault;                ///< Once set, every call in this context returns it.
  std::shared_ptr<Stream> legacy;
  std::vector<std::shared_ptr<Stream>> streams;

  std::shared_ptr<Stream> new_stream(bool blocking);
  void check() const;
};

/// Releases a held mutex for a scope.
class Unlocked {
 public:
  explicit Unlocked(std::mutex& mutex) : mutex_(mutex) { mutex_.unlock(); }
  ~Unlocked() { mutex_.lock(); }

 private:
  std::mutex& mutex_;
};

/// Its callers hold `mutex`, which it releases now and then while work runs.
class Scheduler {
 public:
  explicit Scheduler(std::mutex& mutex) : mutex_(mutex) {}

  WorkPtr enqueue(Stream& stream, std::function<bool()> step, const WorkPtr& also_after = nullptr);
  /// Work that is done once all that `stream` now has to wait for is done.
  WorkPtr mark(Stream& stream);
  void finish(const WorkPtr& work);
  void finish(Context& context);
  /// Whether `work` is done. Only repeated polls run it, a slice at a time.
  bool poll(const WorkPtr& work);

 private:
  WorkPtr successor(Stream& stream);
  bool advance(const WorkPtr& goal);

  std::mutex& mutex_;
  uint64_t sequence_ = 0;
};

}  // namespace cuda_sim
