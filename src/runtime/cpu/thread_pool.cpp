// The caller deals the pieces into one contiguous share per thread, opens the job and starts on its
// own share. A thread that has finished its share takes pieces from the others', so uneven work
// balances, while even work leaves each thread with the same data in its cache at every launch.
//
// Workers join a job rather than being assigned to it. When no piece is left the caller closes the
// job and waits only for those that joined, never for one that is still waking up.
#include "runtime/cpu/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/device.h"

namespace lanewise::runtime::cpu {
namespace {

/// Where one thread waits for a condition on atomics: spinning at first, since the next launch is
/// usually microseconds away, and then asleep.
class alignas(kAlignment) WaitingRoom {
 public:
  template <typename Condition>
  void wait(const Condition& is_ready) {
    // A short job is over before a sleeper wakes. It then spins again, and so is in time for the
    // next.
    while (!spin(is_ready)) {
      std::unique_lock lock(mutex_);
      is_asleep_ = true;
      wakeup_.wait(lock, [&] { return !is_asleep_ || is_ready(); });
      is_asleep_ = false;
    }
  }

  /// Call after changing what the condition reads.
  void notify() {
    if (!is_asleep_) return;
    mutex_.lock();  // Once we have this, the sleeper is inside `wait`.
    is_asleep_ = false;
    mutex_.unlock();
    wakeup_.notify_one();
  }

 private:
  template <typename Condition>
  static bool spin(const Condition& is_ready) {
    constexpr auto kSpinTime = std::chrono::microseconds(100);
    constexpr int kPollsPerYield = 256;
    if (is_ready()) return true;
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (std::chrono::steady_clock::now() < deadline) {
      for (int poll = 0; poll < kPollsPerYield; ++poll) {
        if (is_ready()) return true;
        relax();
      }
      std::this_thread::yield();  // The thread that we wait for may need this processor.
    }
    return false;
  }

  static void relax() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }

  std::atomic<bool> is_asleep_ = false;
  std::mutex mutex_;
  std::condition_variable wakeup_;
};

/// Never destroyed: its workers sleep through the exit of the process.
class ThreadPool {
 public:
  /// Returns false, having done nothing, if the pool is serving another caller.
  bool try_run(const Job& job, std::uint64_t begin, std::uint64_t end, int threads) {
    if (is_taken_.load(std::memory_order_relaxed) || is_taken_.exchange(true)) return false;
    grow(threads);
    job_ = &job;
    threads_ = std::min(threads, worker_count() + 1);
    for (int thread = 0; thread < threads_; ++thread) {
      const auto bound = [&](int k) { return begin + ((end - begin) * k / threads_); };
      shares_[thread].next.store(bound(thread), std::memory_order_relaxed);
      shares_[thread].end = bound(thread + 1);
    }
    state_ = (++job_number_ << kNumberShift) | (static_cast<State>(threads_) << kSeatsShift);
    work(0);
    state_ &= ~(kFieldMask << kSeatsShift);
    caller_.wait([this] { return (state_ & kFieldMask) == 0; });
    is_taken_.store(false, std::memory_order_release);
    return true;
  }

 private:
  /// The job's number, how many threads it admits (none once closed), and the workers inside it.
  /// One word holds all three so that joining is one compare-and-swap.
  using State = std::uint64_t;
  static constexpr int kNumberShift = 32;
  static constexpr int kSeatsShift = 16;
  static constexpr State kFieldMask = 0xFFFF;

  struct alignas(kAlignment) Share {
    std::atomic<std::uint64_t> next = 0;
    std::uint64_t end = 0;
  };

  void grow(int threads) {
    if (threads <= static_cast<int>(shares_.size())) return;
    shares_ = std::vector<Share>(threads);
    // Workers inherit this mask, so that signals reach the application's own threads.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    start_workers(threads - 1);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  [[nodiscard]] int worker_count() const { return static_cast<int>(worker_rooms_.size()); }

  void start_workers(int count) {
    while (worker_count() < count) {
      WaitingRoom& room = worker_rooms_.emplace_back();
      try {
        std::thread([this, &room, thread = worker_count()] { serve(thread, room); }).detach();
      } catch (const std::exception&) {  // The system has no more threads, so make do.
        worker_rooms_.pop_back();
        return;
      }
    }
  }

  [[noreturn]] void serve(int thread, WaitingRoom& room) {
    pthread_setname_np(pthread_self(), "lanewise");
    State served_number = 0;
    for (;;) {
      State state = 0;
      room.wait([&] {
        state = state_;
        const auto seats = static_cast<int>((state >> kSeatsShift) & kFieldMask);
        return thread < seats && (state >> kNumberShift) != served_number;
      });
      if (!state_.compare_exchange_strong(state, state + 1)) continue;
      served_number = state >> kNumberShift;
      work(thread);
      if ((--state_ & kFieldMask) == 0) caller_.notify();
    }
  }

  /// Threads wake each other in a tree, so none makes more than a few system calls.
  void wake_children(int thread) {
    constexpr int kFanOut = 4;
    const int end = std::min((thread + 1) * kFanOut, threads_ - 1);
    for (int worker = thread * kFanOut; worker < end; ++worker) worker_rooms_[worker].notify();
  }

  void work(int thread) {
    wake_children(thread);
    for (int k = 0; k < threads_; ++k) {
      Share& share = shares_[(thread + k) % threads_];
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        const std::uint64_t index = share.next.fetch_add(1, std::memory_order_relaxed);
        if (index < share.end && !job_->run(index)) return;
      }
    }
  }

  // The caller writes these only while no worker is inside a job.
  alignas(kAlignment) std::atomic<State> state_ = 0;
  const Job* job_ = nullptr;
  int threads_ = 0;
  std::vector<Share> shares_;
  std::deque<WaitingRoom> worker_rooms_;  ///< The first is that of thread 1.

  alignas(kAlignment) std::atomic<bool> is_taken_ = false;
  State job_number_ = 0;
  WaitingRoom caller_;
};

std::atomic<ThreadPool*> current_pool = nullptr;

// A forked child has none of the workers, and the pool's locks may be held, so it abandons both.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { current_pool = nullptr; });

ThreadPool& pool() {
  ThreadPool* existing = current_pool;
  if (existing != nullptr) return *existing;
  auto fresh = std::make_unique<ThreadPool>();
  return current_pool.compare_exchange_strong(existing, fresh.get()) ? *fresh.release() : *existing;
}

}  // namespace

void run_in_parallel(const Job& job, std::uint64_t count, int threads,
                     std::uint64_t first) noexcept {
  for (std::uint64_t next = first; next < count; ++next) {
    const auto useful = static_cast<int>(
        std::min<std::uint64_t>(count - next, std::clamp(threads, 1, kMaxThreads)));
    if (useful > 1 && pool().try_run(job, next, count, useful)) return;
    if (!job.run(next)) return;
  }
}

}  // namespace lanewise::runtime::cpu
