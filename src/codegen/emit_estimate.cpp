#include "codegen/emit_estimate.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/TargetParser/Triple.h>

#include <algorithm>

#include "codegen/emit_arithmetic.h"

namespace lanewise::codegen {
namespace {

using llvm::Value;

Value* estimate_register(LaneBuilder& b, Value* x) {
  if (LaneBuilder::lanes_of(x) == 8)
    return b.CreateIntrinsic(llvm::Intrinsic::x86_avx_rsqrt_ps_256, {x});
  return b.CreateIntrinsic(llvm::Intrinsic::x86_avx512_rsqrt14_ps_512, {x, x, b.getInt16(0xFFFF)});
}

/// A scalar takes the same instruction as lanes do, so that it gets the same bits.
Value* estimate(LaneBuilder& b, Value* x) {
  const int lanes = LaneBuilder::lanes_of(x);
  const int width = b.machine.register_lanes;
  if (lanes == 1)
    return b.CreateExtractElement(estimate_register(b, b.CreateVectorSplat(width, x)),
                                  b.getInt32(0));
  Parts registers;
  for (int first = 0; first < lanes; first += width) {
    llvm::SmallVector<int> picks(width);
    for (int k = 0; k < width; ++k) picks[k] = std::min(first + k, lanes - 1);
    registers.push_back(estimate_register(b, b.CreateShuffleVector(x, picks)));
  }
  return b.slice(registers.size() == 1 ? registers[0] : llvm::concatenateVectors(b, registers), 0,
                 lanes);
}

}  // namespace

Value* emit_rsqrt_estimate(LaneBuilder& b, Value* x) {
  const Machine& machine = b.machine;
  const int native_lanes = machine.target.has_masks ? 16 : 8;
  if (!llvm::Triple(machine.triple).isX86() || machine.register_lanes != native_lanes)
    return nullptr;
  const auto number = [&](double value) { return llvm::ConstantFP::get(x->getType(), value); };
  const auto apply = [&](ir::Opcode code, llvm::ArrayRef<Value*> operands) {
    return emit_arithmetic(b, code, ir::DType::F32, operands);
  };
  // One step of Newton's method doubles the good bits.
  Value* rough = estimate(b, x);
  Value* error = apply(ir::Opcode::Fma, {b.CreateFMul(x, rough), b.CreateFNeg(rough), number(1)});
  // For zero and infinity the error is NaN, and any positive number in its place is right.
  error = b.CreateSelect(b.CreateFCmpOLT(error, number(1)), error, number(1));
  return apply(ir::Opcode::Fma, {b.CreateFMul(rough, number(0.5)), error, rough});
}

}  // namespace lanewise::codegen
