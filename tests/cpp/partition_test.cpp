#include "runtime/cpu/partition.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <random>
#include <vector>

namespace lanewise::runtime::cpu {
namespace {

using Box = std::vector<std::int64_t>;

abi::Task task_for(const Box& box, std::int64_t cost, int grain, bool bounded = true) {
  return {.cost = cost,
          .rank = static_cast<std::int32_t>(box.size() / 2),
          .grain = grain,
          .bounded = bounded ? 1 : 0};
}

Box block_of(const Partition& partition, std::uint64_t index, const Box& box) {
  Box block(box.size());
  partition.get_block(index, block.data());
  return block;
}

std::int64_t volume(const Box& box) {
  std::int64_t count = 1;
  for (std::size_t k = 0; k < box.size(); k += 2) count *= box[k + 1] - box[k];
  return count;
}

/// The row-major position in `box` of a block's first iteration (0) or its last (1).
std::int64_t position_of_corner(const Box& box, const Box& block, int corner) {
  std::int64_t position = 0;
  for (std::size_t k = 0; k < box.size(); k += 2) {
    position = (position * (box[k + 1] - box[k])) + (block[k + corner] - corner - box[k]);
  }
  return position;
}

TEST(Partition, BlocksTileTheBoxInOrder) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 2000; ++trial) {
    Box box;
    const auto rank = 1 + (random() % 4);
    for (std::uint64_t axis = 0; axis < rank; ++axis) {
      box.push_back(static_cast<std::int64_t>(random() % 21) - 10);
      box.push_back(box.back() + 1 + static_cast<std::int64_t>(random() % (rank > 2 ? 20 : 900)));
    }
    const int grain = 1 << (random() % 7);
    abi::Task task = task_for(box, std::int64_t{1} << (random() % 14), grain, trial % 2 == 0);
    task.reduction_count = trial % 3;
    const Partition partition(task, box.data());
    std::int64_t covered = 0;
    for (std::uint64_t index = 0; index < partition.block_count(); ++index) {
      const Box block = block_of(partition, index, box);
      ASSERT_GT(volume(block), 0);
      ASSERT_EQ(position_of_corner(box, block, 0), covered);
      covered += volume(block);
      ASSERT_EQ(position_of_corner(box, block, 1), covered - 1);
      ASSERT_EQ((block[box.size() - 2] - box[box.size() - 2]) % grain, 0);
    }
    ASSERT_EQ(covered, volume(box));
  }
}

TEST(Partition, EmptyAndInvertedBoxesHaveNoBlocks) {
  for (const Box& box : {Box{3, 3}, Box{5, -5}, Box{0, 100, 7, 2}, Box{9, 0, 9, 0}}) {
    EXPECT_EQ(Partition(task_for(box, 10, 8), box.data()).block_count(), 0);
  }
}

TEST(Partition, ABoxOfNoAxesIsOneIteration) {
  EXPECT_EQ(Partition(task_for({}, 1'000'000, 1), nullptr).block_count(), 1);
}

TEST(Partition, OnlyBoundedCheapWorkIsSmall) {
  const Box box{0, 1000};
  EXPECT_TRUE(Partition(task_for(box, 10, 8), box.data()).is_small());
  EXPECT_FALSE(Partition(task_for(box, 10'000, 8), box.data()).is_small());
  EXPECT_FALSE(Partition(task_for(box, 10, 8, false), box.data()).is_small());
}

TEST(Partition, AFewUnboundedIterationsAreShared) {
  const Box box{0, 7};
  EXPECT_EQ(Partition(task_for(box, 10, 1, false), box.data()).block_count(), 7);
}

TEST(Partition, ReductionsGetShortBlocks) {
  for (const Box& box : {Box{0, 1 << 30}, Box{0, 3, 0, 1 << 20}, Box{0, 500'000}}) {
    abi::Task task = task_for(box, 1, 64);
    task.reduction_count = 1;
    const Partition partition(task, box.data());
    EXPECT_FALSE(partition.is_small());
    EXPECT_LE(volume(block_of(partition, 0, box)), Partition::kMaxReducedIterations);
  }
}

TEST(Partition, TripCountsAreSixtyFourBits) {
  using Limits = std::numeric_limits<std::int64_t>;
  for (const Box& box : {Box{0, std::int64_t{5} << 32}, Box{Limits::min(), Limits::max()},
                         Box{0, 3, 0, std::int64_t{1} << 40}}) {
    const Partition partition(task_for(box, 4, 16), box.data());
    ASSERT_GT(partition.block_count(), 1);
    const Box last = block_of(partition, partition.block_count() - 1, box);
    EXPECT_EQ(block_of(partition, 0, box).front(), box.front());
    EXPECT_EQ(last[1], box[1]);
    EXPECT_EQ(last.back(), box.back());
  }
}

}  // namespace
}  // namespace lanewise::runtime::cpu
