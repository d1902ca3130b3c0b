#include "runtime/launch.h"

#include <new>
#include <utility>

#include "runtime/cpu/block_cache.h"
#include "runtime/cpu/private_copies.h"
#include "runtime/cpu/run_task.h"
#include "runtime/linalg/linear_algebra.h"
#include "runtime/task_log.h"
#include "support/stopwatch.h"

namespace lanewise::runtime {
namespace {

/// Output waits for the end of the launch, so an endless loop that prints would take all memory.
constexpr std::size_t kMaxPrintedBytes = 256 << 20;

/// The finaliser of SplitMix64: a bijection in which every bit affects every other.
std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

/// Makes way for an error on this thread, unless one from no later an iteration is on record.
bool admits_error(Outcome& outcome) {
  if (cpu::note_failure()) {
    outcome.fatal_access.reset();
    outcome.failed_check.reset();
  }
  return !outcome.fatal_access && !outcome.failed_check;
}

void cancel_for_error(abi::Context& context) {
  std::uint32_t running = 0;
  context.cancelled.compare_exchange_strong(running, cpu::kCancelledByError);
}

}  // namespace

struct Launch::Handlers {
  template <typename Edit>
  static void record(abi::Context* context, const Edit& edit) noexcept {
    auto& self = static_cast<Launch&>(*context);
    const std::scoped_lock lock(self.outcome_mutex_);
    if (!self.outcome_) self.outcome_ = std::make_unique<Outcome>();
    try {
      edit(*self.outcome_);
    } catch (const std::bad_alloc&) {
      self.outcome_->ran_out_of_memory = true;
      self.cancelled = 1;
    }
  }

  template <typename Work>
  static auto needing_memory(abi::Context* context, Site site, const Work& work) noexcept {
    try {
      return work();
    } catch (const std::exception& error) {  // A GPU's driver has errors of its own.
      record(context, [&](Outcome& outcome) {
        if (admits_error(outcome)) outcome.failed_check = {site, error.what(), true};
      });
      cancel_for_error(*context);
      return decltype(work()){};
    }
  }

  static void launch(abi::Context* context, const abi::Task* task, const Word* arguments,
                     const std::int64_t* box, Word* results) noexcept {
    auto& self = static_cast<Launch&>(*context);
    TaskLog* log = TaskLog::current();
    if (log == nullptr) [[likely]] {
      return self.device_.run(self, *task, arguments, box, results);
    }
    Stopwatch watch;
    self.device_.run(self, *task, arguments, box, results);
    needing_memory(context, task->site, [&] {
      self.device_.synchronize();
      log->add(task->site, watch.lap());
      return true;
    });
  }

  static void print(abi::Context* context, const char* format, const Word* values) noexcept {
    record(context, [&](Outcome& outcome) {
      if (outcome.printed.size() > kMaxPrintedBytes) throw std::bad_alloc();
      outcome.printed += format_words(format, values);
    });
  }

  static void fail(abi::Context* context, Site site, const char* format,
                   const Word* values) noexcept {
    record(context, [&](Outcome& outcome) {
      if (admits_error(outcome)) outcome.failed_check = {site, format_words(format, values)};
    });
    cancel_for_error(*context);
  }

  static void out_of_bounds(abi::Context* context, const abi::BoundsFault* fault,
                            const abi::Subscript* subscripts) noexcept {
    const bool is_fatal = fault->is_fatal != 0;
    if (!is_fatal && !static_cast<Launch&>(*context).recorded_.insert(fault->site)) return;
    record(context, [&](Outcome& outcome) {
      BadAccess access{
          fault->site, fault->is_component != 0, {subscripts, subscripts + fault->rank}};
      if (!is_fatal) {
        outcome.skipped_accesses.push_back(std::move(access));
      } else if (admits_error(outcome)) {
        outcome.fatal_access = std::move(access);
      }
    });
    if (is_fatal) cancel_for_error(*context);
  }

  static Heap& heap_of(abi::Context* context, abi::Caller caller) {
    if (caller == abi::Caller::Task) return cpu::task_heap();
    auto& self = static_cast<Launch&>(*context);
    return self.heap_ ? *self.heap_ : self.heap_.emplace(self.block_source());
  }

  static std::byte* allocate(abi::Context* context, abi::Caller caller, Site site,
                             std::int64_t bytes) noexcept {
    return needing_memory(context, site, [&] { return heap_of(context, caller).allocate(bytes); });
  }

  static void* claim(abi::Context* context, const abi::Claim* claim, void* array, std::int64_t low,
                     std::int64_t high) noexcept {
    cpu::PrivateCopies* copies = static_cast<Launch&>(*context).copies;
    if (copies == nullptr) return array;
    return needing_memory(context, kNoSite,
                          [&] { return copies->claim(*claim, array, low, high); });
  }

  static void free(abi::Context* context, abi::Caller caller, const std::byte* data) noexcept {
    heap_of(context, caller).free(data);
  }

  static Word heap_mark(abi::Context* context, abi::Caller caller) noexcept {
    return heap_of(context, caller).mark();
  }

  static void free_since(abi::Context* context, abi::Caller caller, Word mark,
                         const std::byte* const* kept, std::int64_t kept_count) noexcept {
    heap_of(context, caller).free_since(mark, {kept, kept + kept_count});
  }

  static bool linear_algebra(abi::Context* context, const abi::LinearAlgebra* op,
                             const abi::Matrix* matrices, const double* scales) noexcept {
    auto& self = static_cast<Launch&>(*context);
    return needing_memory(context, op->site,
                          [&] { return self.linear_algebra(*op, matrices, scales); });
  }

  static constexpr abi::Services kServices{launch,    print,      fail,          out_of_bounds,
                                           claim,     nullptr,    allocate,      free,
                                           heap_mark, free_since, linear_algebra};
};

Launch::Launch(Device& device, int thread_count, RecordedSites& recorded, std::size_t frame_bytes)
    : device_(device), recorded_(recorded), thread_count_(thread_count) {
  services = &Handlers::kServices;
  frame = inline_frame_;
  if (frame_bytes > (device.is_host() ? kInlineFrameBytes : 0)) {
    large_frame_ = Buffer::allocate(device, frame_bytes);
    frame = large_frame_->data();
  }
}

BlockSource& Launch::block_source() { return cpu::block_cache(); }

bool Launch::linear_algebra(const abi::LinearAlgebra& op, const abi::Matrix* matrices,
                            const double* scales) {
  const bool is_host = op.caller == abi::Caller::Host;
  if (is_host && linalg::is_long(op, matrices)) expect_long_work();
  return linalg::run(op, matrices, scales, is_host ? thread_count_ : 1);
}

void Launch::note_run_on_host(Site site) noexcept {
  if (!recorded_.insert(site)) return;
  Handlers::record(this, [&](Outcome& outcome) { outcome.ran_on_host.push_back(site); });
}

std::uint64_t random_key_for(std::uint64_t seed, std::uint64_t count) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return scramble(scramble(seed) + ((count + 1) * kGoldenRatio));
}

}  // namespace lanewise::runtime
