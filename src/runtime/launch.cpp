#include "runtime/launch.h"

#include <new>
#include <utility>

namespace lanewise::runtime {
namespace {

/// The finaliser of SplitMix64: a bijection in which every bit affects every other.
std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

bool has_error(const Outcome& outcome) { return outcome.fatal_access || outcome.failed_check; }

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

  static void launch(abi::Context* context, const abi::Task* task, const Word* arguments,
                     const std::int64_t* box, Word* results) noexcept {
    auto& self = static_cast<Launch&>(*context);
    self.device_.run(self, *task, arguments, box, results);
  }

  static void print(abi::Context* context, const char* format, const Word* values) noexcept {
    record(context, [&](Outcome& outcome) { outcome.printed += format_words(format, values); });
  }

  static void fail(abi::Context* context, Site site, const char* format,
                   const Word* values) noexcept {
    record(context, [&](Outcome& outcome) {
      if (!has_error(outcome)) outcome.failed_check = {site, format_words(format, values)};
    });
    context->cancelled = 1;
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
      } else if (!has_error(outcome)) {
        outcome.fatal_access = std::move(access);
      }
    });
    if (is_fatal) context->cancelled = 1;
  }

  static constexpr abi::Services kServices{launch, print, fail, out_of_bounds};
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

std::uint64_t random_key_for(std::uint64_t seed, std::uint64_t count) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return scramble(scramble(seed) + ((count + 1) * kGoldenRatio));
}

}  // namespace lanewise::runtime
