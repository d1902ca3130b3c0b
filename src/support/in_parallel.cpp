#include "support/in_parallel.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "support/stack.h"

namespace lanewise {
namespace {

/// Passes recurse as deep as code nests, and the default follows `ulimit -s`, which may be small.
constexpr std::size_t kStackBytes = 16 << 20;

constexpr std::uint64_t kEnoughStack = 6 << 20;

/// Empty if the system has no more threads to give.
std::optional<pthread_t> start_thread(void* (*run)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, argument);
  pthread_attr_destroy(&attributes);
  return error == 0 ? std::optional(thread) : std::nullopt;
}

struct Job {
  std::size_t count;
  const std::function<void(std::size_t)>& work;
  std::atomic<std::size_t> next = 0;
  std::atomic_flag has_failed;
  std::exception_ptr error;
};

void* take_turns(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  try {
    for (std::size_t k = job.next++; k < job.count; k = job.next++) job.work(k);
  } catch (...) {
    job.next = job.count;
    if (!job.has_failed.test_and_set()) job.error = std::current_exception();
  }
  return nullptr;
}

struct Errand {
  std::packaged_task<void(Cancellation)> work;
  std::shared_ptr<std::atomic<std::uint32_t>> is_abandoned;
};

/// Errands share this, and `fork` waits for them, so a child inherits no lock that one holds.
std::shared_mutex errands;
[[maybe_unused]] const int kForkHandler = pthread_atfork(
    [] { errands.lock(); }, [] { errands.unlock(); }, [] { std::construct_at(&errands); });

void* run_errand(void* argument) {
  const std::unique_ptr<Errand> errand(static_cast<Errand*>(argument));
  const std::shared_lock lock(errands);
  errand->work({errand->is_abandoned.get()});
  return nullptr;
}

}  // namespace

void in_parallel(std::size_t count, int threads, const std::function<void(std::size_t)>& work) {
  Job job{.count = count, .work = work};
  const std::size_t wanted = std::clamp<std::size_t>(count, 1, std::max(threads, 1)) - 1;
  std::vector<pthread_t> helpers;
  helpers.reserve(wanted);
  while (helpers.size() < wanted) {
    const std::optional<pthread_t> helper = start_thread(take_turns, &job);
    if (!helper) break;
    helpers.push_back(*helper);
  }
  take_turns(&job);
  for (const pthread_t helper : helpers) pthread_join(helper, nullptr);
  if (job.error) std::rethrow_exception(job.error);
}

void with_large_stack(const std::function<void()>& work) {
  if (stack_room() >= kEnoughStack) return work();
  run_abandonably([&](Cancellation /*never*/) { work(); }, {});
}

void run_abandonably(std::function<void(Cancellation)> work, Cancellation cancellation) {
  constexpr auto kPollPeriod = std::chrono::milliseconds(20);
  const auto is_abandoned = std::make_shared<std::atomic<std::uint32_t>>(0);
  auto errand = std::make_unique<Errand>(
      Errand{std::packaged_task<void(Cancellation)>(std::move(work)), is_abandoned});
  std::future<void> end = errand->work.get_future();
  const std::optional<pthread_t> thread = start_thread(run_errand, errand.get());
  if (!thread) {
    errand->work(cancellation);
    return end.get();
  }
  std::ignore = errand.release();
  while (end.wait_for(kPollPeriod) != std::future_status::ready) {
    if (!cancellation.is_requested()) continue;
    *is_abandoned = 1;
    pthread_detach(*thread);
    throw Cancelled();
  }
  pthread_join(*thread, nullptr);
  end.get();
}

}  // namespace lanewise
