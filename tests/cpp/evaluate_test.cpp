#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>

#include "ir/scalar.h"

namespace lanewise::ir {
namespace {

std::int64_t integer(Opcode code, DType dtype, std::int64_t a, std::int64_t b) {
  return evaluate(code, dtype, std::array{Scalar::from_int(dtype, a), Scalar::from_int(dtype, b)})
      .as_int();
}

TEST(Evaluate, DivisionFloorsOrTruncates) {
  EXPECT_EQ(integer(Opcode::FloorDiv, DType::I32, -7, 2), -4);
  EXPECT_EQ(integer(Opcode::Mod, DType::I32, -7, 2), 1);
  EXPECT_EQ(integer(Opcode::Mod, DType::I32, 7, -2), -1);
  EXPECT_EQ(integer(Opcode::TruncDiv, DType::I32, -7, 2), -3);
  EXPECT_EQ(integer(Opcode::Rem, DType::I32, -7, 2), -1);
}

TEST(Evaluate, DivisionNeverTraps) {
  constexpr std::int64_t kMin = std::numeric_limits<std::int64_t>::min();
  for (const Opcode code : {Opcode::FloorDiv, Opcode::Mod, Opcode::TruncDiv, Opcode::Rem}) {
    EXPECT_EQ(integer(code, DType::I64, 5, 0), 0);
  }
  EXPECT_EQ(integer(Opcode::FloorDiv, DType::I64, kMin, -1), kMin);
  EXPECT_EQ(integer(Opcode::Mod, DType::I64, kMin, -1), 0);
}

TEST(Evaluate, OversizedShiftsLoseEveryBit) {
  EXPECT_EQ(integer(Opcode::Shl, DType::I8, 1, 8), 0);
  EXPECT_EQ(integer(Opcode::Shr, DType::I8, -5, 100), -1);
  EXPECT_EQ(integer(Opcode::Shr, DType::U8, 200, -1), 0);
}

TEST(Evaluate, HalvesRoundToNearestEven) {
  EXPECT_EQ(Scalar::from_float(DType::F16, 2049).as_float(), 2048);
  EXPECT_EQ(Scalar::from_float(DType::F16, 2051).as_float(), 2052);
  EXPECT_EQ(Scalar::from_float(DType::BF16, 257).as_float(), 256);
  EXPECT_EQ(Scalar::from_float(DType::BF16, 259).as_float(), 260);
  EXPECT_TRUE(std::isnan(Scalar::from_float(DType::BF16, std::nan("")).as_float()));
}

TEST(Evaluate, IdentitiesChangeNothing) {
  for (int code = 0; code < kDTypeCount; ++code) {
    const auto dtype = static_cast<DType>(code);
    for (const Opcode combiner : {Opcode::Add, Opcode::Mul, Opcode::Min, Opcode::Max, Opcode::And,
                                  Opcode::Or, Opcode::Xor}) {
      if (is_float(dtype) && rule_of(combiner) == Rule::IntegerBinary) continue;
      for (const std::int64_t number : {-3, 0, 100}) {
        const Scalar value = Scalar::from_int(dtype, number);
        EXPECT_EQ(combine(combiner, identity_of(combiner, dtype), value), value)
            << spelling(combiner) << " of " << spelling(dtype);
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::ir
