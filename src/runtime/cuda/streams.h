// Order between streams, and between a stream and the host.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/cuda/card.h"

namespace lanewise::runtime::cuda {

/// A point in a stream's work. One that was never recorded has been reached.
class Event {
 public:
  explicit Event(const Card& card);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  void record(Stream stream);
  /// The stream's later work waits for the last recording so far. The host does not.
  void hold_back(Stream stream) const;
  [[nodiscard]] bool is_reached() const;
  void synchronize() const;

 private:
  const Card& card_;
  EventHandle handle_ = nullptr;
};

/// The streams of one card.
class Streams {
 public:
  using Held = std::shared_ptr<void>;

  explicit Streams(const Card& card) : card_(card), link_(card) {}

  /// A stream that runs beside others like it. It is a blocking one, so the driver itself orders
  /// it with ours.
  [[nodiscard]] Stream create();
  /// Its queued work still runs.
  void destroy(Stream stream) noexcept;

  /// What `later` is given from now on waits for what `earlier` has been given. The host does not.
  void order(Stream earlier, Stream later);
  /// Blocks the host. Our stream's work includes every launch of ours, whichever stream had it.
  void wait(Stream stream);
  [[nodiscard]] bool is_capturing(Stream stream) const;

  /// Keeps something alive until the stream has done the work that it has now.
  void hold(Stream stream, Held held);
  /// Whether all our work is known to be over.
  [[nodiscard]] bool is_idle();
  /// What need be held no longer. Dropping it can run Python code, so that is left to the caller.
  [[nodiscard]] std::vector<Held> take_finished();

 private:
  struct Holding {
    std::unique_ptr<Event> end;
    Held held;
  };

  [[nodiscard]] bool is_ordered_by_driver(Stream a, Stream b) const;

  const Card& card_;
  std::mutex mutex_;
  Event link_;
  std::vector<Stream> created_;
  std::deque<Holding> holdings_;
  std::vector<std::unique_ptr<Event>> spare_events_;
};

}  // namespace lanewise::runtime::cuda
