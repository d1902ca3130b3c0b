#include "support/in_parallel.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

namespace lanewise {
namespace {

/// Passes recurse as deep as code nests, and the default follows `ulimit -s`, which may be small.
constexpr std::size_t kStackBytes = 16 << 20;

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

}  // namespace

void in_parallel(std::size_t count, int threads, const std::function<void(std::size_t)>& work) {
  Job job{.count = count, .work = work};
  std::vector<pthread_t> helpers(std::clamp<std::size_t>(count, 1, std::max(threads, 1)) - 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  std::size_t started = 0;  // If the system has no more threads to give, fewer do the work.
  while (started < helpers.size() &&
         pthread_create(&helpers[started], &attributes, take_turns, &job) == 0) {
    ++started;
  }
  pthread_attr_destroy(&attributes);
  take_turns(&job);
  for (std::size_t k = 0; k < started; ++k) pthread_join(helpers[k], nullptr);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace lanewise
