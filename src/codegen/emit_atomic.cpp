#include "codegen/emit_atomic.h"

#include <optional>

#include "codegen/emit_arithmetic.h"

namespace lanewise::codegen {
namespace {

using ir::Opcode;
using llvm::AtomicRMWInst;
using llvm::Value;

std::optional<AtomicRMWInst::BinOp> native_update(Opcode combiner, ir::DType dtype, bool is_gpu) {
  if (is_gpu && combiner == Opcode::Add && is_float(dtype) && !is_half(dtype))
    return AtomicRMWInst::FAdd;
  if (is_float(dtype) || dtype == ir::DType::U1) return std::nullopt;
  // clang-format off
  switch (combiner) {
    case Opcode::Add: return AtomicRMWInst::Add;
    case Opcode::Sub: return AtomicRMWInst::Sub;
    case Opcode::And: return AtomicRMWInst::And;
    case Opcode::Or: return AtomicRMWInst::Or;
    case Opcode::Xor: return AtomicRMWInst::Xor;
    case Opcode::Min: return is_signed_integer(dtype) ? AtomicRMWInst::Min : AtomicRMWInst::UMin;
    case Opcode::Max: return is_signed_integer(dtype) ? AtomicRMWInst::Max : AtomicRMWInst::UMax;
    default: return std::nullopt;
  }
  // clang-format on
}

/// The language promises no ordering. Programs build locks from atomics all the same, so a CPU,
/// where it costs nothing, gives them one.
llvm::AtomicOrdering ordering_for(const LaneBuilder& b) {
  return b.machine.target.is_gpu ? llvm::AtomicOrdering::Monotonic
                                 : llvm::AtomicOrdering::AcquireRelease;
}

}  // namespace

Value* emit_atomic(LaneBuilder& b, Value* address, Opcode combiner, ir::DType dtype, Value* value) {
  const llvm::Align alignment(byte_size(dtype));
  const bool is_gpu = b.machine.target.is_gpu;
  const llvm::AtomicOrdering ordering = ordering_for(b);
  const llvm::SyncScope::ID scope = b.device_scope();
  if (is_gpu && combiner == Opcode::Sub && is_float(dtype) && !is_half(dtype)) {
    return emit_atomic(b, address, Opcode::Add, dtype, b.CreateFNeg(value));
  }
  if (const auto operation = native_update(combiner, dtype, is_gpu)) {
    return b.CreateAtomicRMW(*operation, address, value, alignment, ordering, scope);
  }
  llvm::Type* bits = b.getIntNTy(8 * byte_size(dtype));
  llvm::LoadInst* first = b.CreateAlignedLoad(bits, address, alignment);
  first->setAtomic(llvm::AtomicOrdering::Monotonic, scope);
  llvm::BasicBlock* retry = b.new_block();
  llvm::BasicBlock* done = b.new_block();
  b.CreateBr(retry);

  b.SetInsertPoint(retry);
  llvm::PHINode* expected = b.CreatePHI(bits, 2);
  expected->addIncoming(first, first->getParent());
  Value* old = b.CreateBitCast(expected, value->getType());
  Value* combined =
      emit_arithmetic(b, combiner, dtype, {b.from_memory(old, dtype), b.from_memory(value, dtype)});
  Value* outcome = b.CreateAtomicCmpXchg(
      address, expected, b.CreateBitCast(b.to_memory(combined, dtype), bits), alignment, ordering,
      llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(ordering), scope);
  expected->addIncoming(b.CreateExtractValue(outcome, 0), b.GetInsertBlock());
  b.branch(b.CreateExtractValue(outcome, 1), LaneBuilder::Odds::Likely, done, retry);
  b.SetInsertPoint(done);
  return old;
}

Value* emit_atomic_swap(LaneBuilder& b, Value* address, ir::DType dtype, const Parts& values) {
  const llvm::Align alignment(byte_size(dtype));
  llvm::Type* bits = b.getIntNTy(8 * byte_size(dtype));
  const llvm::AtomicOrdering ordering = ordering_for(b);
  const auto when_reading = llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(ordering);
  Value* old = nullptr;
  if (values.empty()) {
    llvm::LoadInst* load = b.CreateAlignedLoad(bits, address, alignment, /*isVolatile=*/true);
    load->setAtomic(when_reading, b.device_scope());
    old = load;
  } else if (values.size() == 1) {
    old = b.CreateAtomicRMW(AtomicRMWInst::Xchg, address, b.CreateBitCast(values[0], bits),
                            alignment, ordering, b.device_scope());
  } else {
    old = b.CreateExtractValue(b.CreateAtomicCmpXchg(address, values[1], values[0], alignment,
                                                     ordering, when_reading, b.device_scope()),
                               0);
  }
  return b.CreateBitCast(old, b.memory_type(dtype));
}

}  // namespace lanewise::codegen
