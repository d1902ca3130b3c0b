#include "runtime/launch.h"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <bit>
#include <set>

#include "runtime/cpu/cpu_device.h"

namespace lanewise::runtime {
namespace {

class CountingLaunch final : public Launch {
 public:
  CountingLaunch(int threads, RecordedSites& recorded, std::size_t frame_bytes = 0)
      : Launch(cpu::device(), threads, recorded, frame_bytes) {}

  std::array<Word, 2> run(const abi::Task& task, std::int64_t count, Word argument = 0) {
    const std::array<std::int64_t, 2> box{0, count};
    std::array<Word, 2> results{};
    services->launch(this, &task, &argument, box.data(), results.data());
    return results;
  }

  int long_work_notices = 0;

 private:
  void on_long_work() noexcept override { ++long_work_notices; }
};

/// Sums 0.1f, and finds the greatest index.
void sum_and_max(const Word* /*arguments*/, Word* partials, abi::Context* /*context*/,
                 const std::int64_t* box) {
  partials[0] = std::bit_cast<std::uint32_t>(0.1F * static_cast<float>(box[1] - box[0]));
  partials[1] = box[1] - 1;
}

constexpr std::array<abi::Reduction, 2> kReductions{
    {{ir::Opcode::Add, ir::DType::F32}, {ir::Opcode::Max, ir::DType::I64}}};
constexpr abi::Task kSumAndMax{.entry = sum_and_max,
                               .reductions = kReductions.data(),
                               .cost = 4,
                               .reduction_count = 2,
                               .rank = 1,
                               .grain = 8,
                               .bounded = 1};

class LaunchTest : public testing::Test {
 protected:
  RecordedSites recorded{10};
};

TEST_F(LaunchTest, ReductionsAreAccurateAndIgnoreTheThreadCount) {
  constexpr std::int64_t kCount = (std::int64_t{5} << 30) + 3;
  const auto alone = CountingLaunch(1, recorded).run(kSumAndMax, kCount);
  const float sum = std::bit_cast<float>(static_cast<std::uint32_t>(alone[0]));
  EXPECT_NEAR(sum / (0.1 * kCount), 1, 1e-6);
  EXPECT_EQ(alone[1], kCount - 1);
  for (const int threads : {2, 3, 7}) {
    EXPECT_EQ(CountingLaunch(threads, recorded).run(kSumAndMax, kCount), alone);
  }
}

TEST_F(LaunchTest, AnEmptyBoxGivesTheIdentities) {
  const auto results = CountingLaunch(2, recorded).run(kSumAndMax, -4);
  EXPECT_EQ(std::bit_cast<float>(static_cast<std::uint32_t>(results[0])), 0);
  EXPECT_EQ(results[1], Word{1} << 63);
}

TEST_F(LaunchTest, OnlyTheFirstLongTaskGivesNotice) {
  CountingLaunch launch(2, recorded);
  EXPECT_EQ(launch.run(kSumAndMax, 100)[1], 99);
  EXPECT_EQ(launch.long_work_notices, 0);
  launch.run(kSumAndMax, 1 << 20);
  launch.run(kSumAndMax, 1 << 20);
  EXPECT_EQ(launch.long_work_notices, 1);
  EXPECT_EQ(launch.outcome(), nullptr);
}

TEST_F(LaunchTest, AFailureStopsTheRemainingBlocks) {
  const auto fail = [](const Word* arguments, Word*, abi::Context* context, const std::int64_t*) {
    const Word number = ++*std::bit_cast<std::atomic<int>*>(arguments[0]);
    context->services->fail(context, 3, "block %d", &number);
  };
  std::atomic<int> blocks = 0;
  CountingLaunch launch(1, recorded);
  launch.run({.entry = fail, .cost = 100, .rank = 1, .grain = 1}, std::int64_t{1} << 50,
             std::bit_cast<Word>(&blocks));
  EXPECT_EQ(blocks, 1);
  EXPECT_TRUE(launch.is_cancelled());
  const FailedCheck check = launch.outcome()->failed_check.value_or(FailedCheck{});
  EXPECT_EQ(check.site, 3);
  EXPECT_EQ(check.message, "block 1");
}

TEST_F(LaunchTest, ASiteIsRecordedOnceAcrossLaunches) {
  const auto stray = [](const Word*, Word*, abi::Context* context, const std::int64_t* box) {
    const abi::BoundsFault fault{.site = 4, .rank = 1};
    const abi::Subscript subscript{.index = box[0] + 9, .extent = 9};
    context->services->out_of_bounds(context, &fault, &subscript);
  };
  const abi::Task task{.entry = stray, .cost = 100, .rank = 1, .grain = 1};
  CountingLaunch first(4, recorded);
  first.run(task, 100'000);
  ASSERT_EQ(first.outcome()->skipped_accesses.size(), 1);
  EXPECT_EQ(first.outcome()->skipped_accesses[0].subscripts.at(0).extent, 9);
  EXPECT_FALSE(first.is_cancelled());

  CountingLaunch second(4, recorded);
  second.run(task, 100'000);
  EXPECT_EQ(second.outcome(), nullptr);
}

TEST_F(LaunchTest, FramesAreAlignedAndFreed) {
  const std::size_t live = Buffer::live_count();
  for (const std::size_t bytes : {8, 256, 257, 1 << 22}) {
    const CountingLaunch launch(1, recorded, bytes);
    EXPECT_EQ(std::bit_cast<std::uintptr_t>(launch.frame) % kAlignment, 0);
    std::fill_n(launch.frame, bytes, std::byte{1});
  }
  EXPECT_EQ(Buffer::live_count(), live);
}

TEST(RandomKey, DiffersForEachSeedAndCount) {
  std::set<std::uint64_t> keys;
  for (int seed = 0; seed < 100; ++seed) {
    for (int count = 0; count < 100; ++count) keys.insert(random_key_for(seed, count));
  }
  EXPECT_EQ(keys.size(), 100 * 100);
}

}  // namespace
}  // namespace lanewise::runtime
