#include "runtime/array.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <random>
#include <vector>

#include "runtime/array_layout.h"
#include "runtime/cpu/cpu_device.h"

namespace lanewise::runtime {
namespace {

using Sizes = std::vector<std::int64_t>;

TEST(Buffer, IsAlignedZeroedAndCounted) {
  const std::size_t live = Buffer::live_count();
  for (const std::size_t bytes : {0, 1, 1000, 1000, 2 << 20, (5 << 20) + 1}) {
    const auto buffer = Buffer::allocate(cpu::device(), bytes);
    EXPECT_EQ(Buffer::live_count(), live + 1);
    EXPECT_EQ(std::bit_cast<std::uintptr_t>(buffer->data()) % kAlignment, 0);
    EXPECT_EQ(std::count(buffer->data(), buffer->data() + bytes, std::byte{0}), bytes);
    std::fill_n(buffer->data(), bytes, std::byte{1});
  }
  EXPECT_EQ(Buffer::live_count(), live);
}

TEST(Buffer, RefusesWhatCannotFit) {
  EXPECT_THROW(Buffer::allocate(cpu::device(), std::size_t{1} << 60), OutOfMemory);
  EXPECT_THROW(Buffer::allocate(cpu::device(), ~std::size_t{0}), OutOfMemory);
  const Sizes shape(2, std::int64_t{1} << 32);
  EXPECT_THROW(Array::allocate(cpu::device(), ir::DType::U8, {}, shape, std::vector{0, 1}),
               OutOfMemory);
}

TEST(Array, TheOrderSetsTheStrides) {
  const auto type_with = [](const std::vector<int>& order) {
    const Array array =
        Array::allocate(cpu::device(), ir::DType::F32, ir::Shape::vector(3), Sizes{4, 5}, order);
    return to_string(ir::Type(array.static_type()));
  };
  EXPECT_EQ(type_with({0, 1, 2}), "f32<3>[4:15, 5:3]");
  EXPECT_EQ(type_with({1, 0, 2}), "f32<3>[4:3, 5:12]");
  EXPECT_EQ(type_with({2, 0, 1}), "f32<3>[4:5, 5:1 | 20]");
}

struct Described {
  /// Of f32 scalars at `address`, with `strides` in bytes.
  Described(const Sizes& extents, const Sizes& strides, int element_rank = 0,
            std::uintptr_t address = 4096)
      : words(dynamic_word_count(static_cast<int>(extents.size()), element_rank)) {
    const ArrayView view{std::bit_cast<std::byte*>(address), extents.data(), strides.data(),
                         static_cast<int>(extents.size())};
    is_aligned = describe(view, element_rank, layout, footprint, words.data());
  }
  [[nodiscard]] std::string type() const { return to_string(ir::Type(layout.type())); }

  std::vector<Word> words;
  ArrayLayout layout{};
  Footprint footprint{};
  bool is_aligned = false;
};

TEST(ArrayLayout, NamesThePackedAxis) {
  EXPECT_EQ(Described({4, 5}, {20, 4}).type(), "f32[?, ?:1]");
  EXPECT_EQ(Described({4, 5}, {400, 4}).type(), "f32[?, ?:1]");
  EXPECT_EQ(Described({4, 5}, {4, 16}).type(), "f32[?:1, ?]");
  EXPECT_EQ(Described({4, 5}, {40, 8}).type(), "f32[?, ?]");
  EXPECT_EQ(Described({4}, {-4}).type(), "f32[?]");
  EXPECT_EQ(Described({4, 3}, {12, 4}, 1).type(), "f32<3>[?:3]");
  EXPECT_EQ(Described({4, 3}, {16, 4}, 1).type(), "f32<3>[?]");
  EXPECT_EQ(Described({4, 3}, {4, 16}, 1).type(), "f32<3>[?:1 | ?]");
}

TEST(ArrayLayout, IgnoresStridesThatAreNeverUsed) {
  EXPECT_EQ(Described({4, 1}, {40, 7}).type(), "f32[?, ?:1]");
  EXPECT_EQ(Described({1, 5}, {0, 4}).type(), "f32[?, ?:1]");
  EXPECT_EQ(Described({0, 5}, {3, 0}).type(), "f32[?, ?:1]");
  EXPECT_EQ(Described({4, 1, 5}, {4, 4, 16}).type(), "f32[?:1, ?, ?]");
  EXPECT_EQ(Described({1, 3}, {400, 4}, 1).type(), "f32<3>[?:3]");
  EXPECT_FALSE(Described({1, 5}, {0, 8}).footprint.is_broadcast);
}

TEST(ArrayLayout, WritesTheAddressTheExtentsAndTheStrides) {
  EXPECT_EQ(Described({4, 5, 3}, {-120, 24, 8}, 1).words,
            (std::vector<Word>{4096, 4, 5, static_cast<Word>(-30), 6, 2}));
}

TEST(ArrayLayout, RefusesMisalignedScalars) {
  EXPECT_FALSE(Described({4}, {4}, 0, 4098).is_aligned);
  EXPECT_FALSE(Described({4}, {6}).is_aligned);
  EXPECT_TRUE(Described({0}, {6}, 0, 4098).is_aligned);
}

TEST(Footprint, SpansEveryScalar) {
  const Footprint footprint = Described({4, 5}, {-40, 8}).footprint;
  EXPECT_EQ(footprint.begin, 4096 - 120);
  EXPECT_EQ(footprint.end, 4096 + 32 + 4);
  EXPECT_FALSE(footprint.overlaps_itself);
  EXPECT_TRUE(Described({4, 5}, {4, 4}).footprint.overlaps_itself);
  EXPECT_TRUE(Described({4, 5}, {0, 4}).footprint.is_broadcast);
}

TEST(Footprint, OverlapMatchesTheDefinitionForFewArraysAndMany) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 5000; ++trial) {
    std::vector<Footprint> footprints(1 + (trial % 40));
    for (Footprint& footprint : footprints) {
      footprint.begin = random() % 1000;
      footprint.end = footprint.begin + (random() % 8);
      footprint.is_written = random() % 4 == 0;
    }
    std::vector<int> users(1008);
    std::vector<bool> is_written(users.size());
    bool expected = false;
    for (const Footprint& footprint : footprints) {
      for (auto byte = footprint.begin; byte < footprint.end; ++byte) {
        is_written[byte] = is_written[byte] || footprint.is_written;
        expected |= ++users[byte] > 1 && is_written[byte];
      }
    }
    ASSERT_EQ(any_written_overlaps(footprints), expected);
  }
}

}  // namespace
}  // namespace lanewise::runtime
