#include "cuda_sim/streams.h"

#include <algorithm>
#include <thread>

namespace cuda_sim {
namespace {

constexpr unsigned kIdlePolls = 3;
/// A real queue is finite too, and a call that finds it full waits.
constexpr unsigned kQueueLength = 4096;

bool is_pending(const WorkPtr& work) { return work && !work->done; }

/// Returns whether `work` is done.
bool run_step(Work& work) {
  Error& fault = work.context->fault;
  bool done = true;
  work.running = true;
  try {
    if (work.step && (fault.code == CUDA_SUCCESS || work.survives_faults)) done = work.step();
  } catch (const Error& error) {
    fault = error;
  }
  work.running = false;
  if (!done) return false;
  work.done = true;
  work.step = nullptr;
  work.finished = std::chrono::steady_clock::now();
  return true;
}

}  // namespace

std::shared_ptr<Stream> Context::new_stream(bool blocking) {
  std::erase_if(streams, [](const std::shared_ptr<Stream>& stream) {
    return stream.use_count() == 1 && !is_pending(stream->last);
  });
  return streams.emplace_back(std::make_shared<Stream>(Stream{this, blocking}));
}

void Context::check() const {
  if (references == 0) {
    fail(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context of device {} is not retained", device);
  }
  if (fault.code != CUDA_SUCCESS) throw Error(fault);
}

WorkPtr Scheduler::successor(Stream& stream) {
  Context& context = *stream.context;
  const bool is_legacy = &stream == context.legacy.get();
  auto work = std::make_shared<Work>(Work{&context, ++sequence_});
  for (const std::shared_ptr<Stream>& other : context.streams) {
    const bool ordered = other.get() == &stream || (is_legacy && other->blocking) ||
                         (other == context.legacy && stream.blocking);
    if (is_legacy && other->blocking && other->capturing) {
      fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream is used during a capture");
    }
    if (ordered && is_pending(other->last)) work->after.push_back(other->last);
  }
  return work;
}

WorkPtr Scheduler::enqueue(Stream& stream, std::function<bool()> step, const WorkPtr& also_after) {
  if (!is_pending(stream.last)) stream.depth = 0;
  if (++stream.depth > kQueueLength) finish(WorkPtr(stream.last));
  WorkPtr work = successor(stream);
  work->step = std::move(step);
  if (is_pending(also_after)) work->after.push_back(also_after);
  return stream.last = work;
}

WorkPtr Scheduler::mark(Stream& stream) {
  WorkPtr work = successor(stream);
  work->done = work->after.empty();
  // A stream that is polled again gets the same mark, which counts the polls.
  if (work->after.size() == 1) return work->after[0];
  return work->done ? work : stream.last = work;
}

bool Scheduler::advance(const WorkPtr& goal) {
  std::vector<WorkPtr> path{goal};
  while (!path.empty()) {
    Work& work = *path.back();
    std::erase_if(work.after, [](const WorkPtr& earlier) { return earlier->done; });
    if (!work.after.empty()) {
      path.push_back(*std::ranges::max_element(work.after, {}, &Work::sequence));
    } else if (work.done || (!work.running && run_step(work))) {
      path.pop_back();
    } else {
      return false;
    }
  }
  return true;
}

void Scheduler::finish(const WorkPtr& work) {
  while (work && !advance(work)) {
    const Unlocked unlocked(mutex_);
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

void Scheduler::finish(Context& context) {
  auto all = std::make_shared<Work>(Work{&context, ++sequence_});
  for (const std::shared_ptr<Stream>& stream : context.streams) {
    if (stream->last) all->after.push_back(stream->last);
  }
  finish(all);
}

bool Scheduler::poll(const WorkPtr& work) {
  return !is_pending(work) || (++work->polls > kIdlePolls && advance(work));
}

}  // namespace cuda_sim
