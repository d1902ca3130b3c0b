#include "runtime/cpu/run_task.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <optional>
#include <span>

#include "ir/scalar.h"
#include "runtime/cpu/brevity.h"
#include "runtime/cpu/partition.h"
#include "runtime/cpu/private_copies.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/small_vector.h"

namespace lanewise::runtime::cpu {
namespace {

/// Blocks run in waves of this many, which bounds the memory for their partials.
constexpr std::uint64_t kBlocksPerWave = std::uint64_t{1} << 14;

using Reductions = std::span<const abi::Reduction>;
using Partials = SmallVector<Word, 512>;

void combine_into(Reductions reductions, Word* left, const Word* right) {
  for (std::size_t k = 0; k < reductions.size(); ++k) {
    const auto [combiner, dtype] = reductions[k];
    left[k] = ir::combine(combiner, {dtype, left[k]}, {dtype, right[k]}).bits;
  }
}

/// Combines neighbours, then neighbouring pairs and so on, so rounding errors grow with the
/// logarithm of `count`. The first block's partials become the total.
void combine_pairwise(Reductions reductions, Word* partials, std::uint64_t count) {
  const std::size_t width = reductions.size();
  for (std::uint64_t gap = 1; gap < count; gap *= 2) {
    for (std::uint64_t left = 0; left + gap < count; left += 2 * gap) {
      combine_into(reductions, partials + (left * width), partials + ((left + gap) * width));
    }
  }
}

/// Where a block stands among those of its wave.
struct Turn {
  std::uint64_t index;
  std::atomic<std::uint64_t>* first_failure;
};

thread_local const Turn* current_turn = nullptr;

class Wave final : public Job {
 public:
  Wave(Launch& launch, const abi::Task& task, const Word* arguments, const Partition& partition,
       std::uint64_t first_block, Word* partials)
      : launch_(launch),
        task_(task),
        arguments_(arguments),
        partition_(partition),
        first_block_(first_block),
        partials_(partials) {}

  [[nodiscard]] bool run(std::uint64_t index) const noexcept override {
    if (launch_.is_cancelled()) {
      if (launch_.cancelled != kCancelledByError) return false;
      if (index > first_failure_) return true;
    }
    SmallVector<std::int64_t, 32> block(2 * static_cast<std::size_t>(task_.rank));
    partition_.get_block(first_block_ + index, block.data());
    const Turn turn{index, &first_failure_};
    current_turn = &turn;
    task_.entry(arguments_, partials_ + (index * task_.reduction_count), &launch_, block.data());
    current_turn = nullptr;
    return true;
  }

 private:
  Launch& launch_;
  const abi::Task& task_;
  const Word* arguments_;
  const Partition& partition_;
  std::uint64_t first_block_;
  Word* partials_;
  mutable std::atomic<std::uint64_t> first_failure_ = kBlocksPerWave;
};

/// Runs a job's first pieces on this thread, and returns how many.
std::uint64_t run_while_brief(const Job& job, std::uint64_t count, const Brevity& brevity) {
  for (std::uint64_t index = 0; index < count; ++index) {
    // Reading the clock takes as long as a tiny block.
    if (std::has_single_bit(index) && !brevity.holds()) return index;
    if (!job.run(index)) break;
  }
  return count;
}

}  // namespace

bool note_failure() noexcept {
  if (current_turn == nullptr || current_turn->index >= *current_turn->first_failure) return false;
  *current_turn->first_failure = current_turn->index;
  return true;
}

void run_task(Launch& launch, const abi::Task& task, const Word* arguments, const std::int64_t* box,
              Word* results) noexcept {
  const Partition partition(task, box);
  if (launch.is_cancelled()) return;
  if (partition.is_small()) return task.entry(arguments, results, &launch, box);

  const Reductions reductions(task.reductions, task.reduction_count);
  for (std::size_t k = 0; k < reductions.size(); ++k) {
    results[k] = ir::identity_of(reductions[k].combiner, reductions[k].dtype).bits;
  }
  if (partition.block_count() == 0) return;

  Partials partials(std::min(partition.block_count(), kBlocksPerWave) * reductions.size());
  launch.expect_long_work();
  const int threads =
      task.threads > 0 ? std::min(task.threads, launch.thread_count()) : launch.thread_count();
  const auto useful = static_cast<int>(std::min<std::uint64_t>(threads, partition.block_count()));
  PrivateCopies copies(partition.iterations(), useful);
  std::optional<Brevity> brevity;
  if (useful > 1 && task.bounded == 0) brevity.emplace(task);
  for (std::uint64_t done = 0; done < partition.block_count();) {
    const std::uint64_t count = std::min(partition.block_count() - done, kBlocksPerWave);
    const Wave wave(launch, task, arguments, partition, done, partials.data());
    const bool starts_alone = done == 0 && brevity && brevity->is_expected();
    const std::uint64_t alone = starts_alone ? run_while_brief(wave, count, *brevity) : 0;
    if (useful > 1) launch.copies = &copies;
    run_in_parallel(wave, count, threads, alone);
    if (launch.is_cancelled()) break;
    if (!reductions.empty()) {
      combine_pairwise(reductions, partials.data(), count);
      combine_into(reductions, results, partials.data());
    }
    done += count;
  }
  launch.copies = nullptr;
  copies.merge();
}

}  // namespace lanewise::runtime::cpu
