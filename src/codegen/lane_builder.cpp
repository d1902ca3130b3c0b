#include "codegen/lane_builder.h"

#include <llvm/IR/MDBuilder.h>

#include <array>

namespace lanewise::codegen {

using ir::DType;
using llvm::Value;

namespace {

auto as_arm(const std::function<void()>& body) {
  return [&body] {
    body();
    return Parts{};
  };
}

}  // namespace

LaneBuilder::LaneBuilder(llvm::Function& function, const Machine& machine)
    : IRBuilder(llvm::BasicBlock::Create(function.getContext(), "", &function)),
      machine(machine),
      function_(function) {}

llvm::Type* LaneBuilder::with_lanes(llvm::Type* scalar, int lanes) {
  return lanes == 1 ? scalar : llvm::FixedVectorType::get(scalar, lanes);
}

int LaneBuilder::lanes_of(const Value* value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector != nullptr ? static_cast<int>(vector->getNumElements()) : 1;
}

llvm::Type* LaneBuilder::memory_type(DType dtype, int lanes) {
  return type_of(dtype == DType::U1 ? DType::U8 : dtype, lanes);
}

llvm::Type* LaneBuilder::type_of(DType dtype, int lanes) {
  return type_of(getContext(), machine, dtype, lanes);
}

llvm::Type* LaneBuilder::type_of(llvm::LLVMContext& context, const Machine& machine, DType dtype,
                                 int lanes) {
  if (dtype == DType::F32) return with_lanes(llvm::Type::getFloatTy(context), lanes);
  if (dtype == DType::F64) return with_lanes(llvm::Type::getDoubleTy(context), lanes);
  const int mask_bits = lanes == 1 || machine.target.has_masks ? 1 : 32;
  return with_lanes(
      llvm::Type::getIntNTy(context, dtype == DType::U1 ? mask_bits : 8 * byte_size(dtype)), lanes);
}

llvm::Constant* LaneBuilder::constant(ir::Scalar value) {
  return llvm::ConstantExpr::getBitCast(getIntN(bit_width(value.dtype), value.bits),
                                        type_of(value.dtype));
}

Value* LaneBuilder::to_bits(Value* mask) {
  if (mask->getType()->isIntOrIntVectorTy(1)) return mask;
  if (const auto* widened = llvm::dyn_cast<llvm::SExtInst>(mask)) return widened->getOperand(0);
  return CreateIsNeg(mask);
}

Value* LaneBuilder::from_bits(Value* bits) {
  return CreateSExt(bits, type_of(DType::U1, lanes_of(bits)));
}

Value* LaneBuilder::blend(Value* mask, Value* yes, Value* no) {
  // LLVM forgets, from one block to the next, that a wide mask's lanes are all ones or all zeros.
  const bool is_wide = mask->getType()->getScalarSizeInBits() == 32;
  if (const auto* zero = llvm::dyn_cast<llvm::Constant>(no);
      is_wide && zero != nullptr && zero->isNullValue() &&
      no->getType()->getScalarSizeInBits() == 32) {
    return CreateBitCast(CreateAnd(mask, CreateBitCast(yes, mask->getType())), no->getType());
  }
  return CreateSelect(to_bits(mask), yes, no);
}

Value* LaneBuilder::to_memory(Value* value, DType dtype) {
  return dtype == DType::U1 ? CreateZExt(to_bits(value), memory_type(dtype, lanes_of(value)))
                            : value;
}

Value* LaneBuilder::from_memory(Value* value, DType dtype) {
  return dtype == DType::U1 ? from_bits(CreateIsNotNull(value)) : value;
}

Value* LaneBuilder::to_word(Value* value, DType dtype) {
  return CreateZExt(CreateBitCast(value, getIntNTy(bit_width(dtype))), getInt64Ty());
}

Value* LaneBuilder::from_word(Value* word, DType dtype) {
  return CreateBitCast(CreateTrunc(word, getIntNTy(bit_width(dtype))), type_of(dtype));
}

Value* LaneBuilder::slice(Value* vector, int first, int count, int step) {
  llvm::SmallVector<int> picks;
  for (int k = 0; k < count; ++k) picks.push_back(first + (k * step));
  return CreateShuffleVector(vector, picks);
}

Value* LaneBuilder::lane_set(Value* mask) {
  if (auto* known = llvm::dyn_cast<llvm::Constant>(mask);
      known != nullptr && known->isAllOnesValue()) {
    return getInt64(~std::uint64_t{0} >> (64 - lanes_of(mask)));
  }
  return CreateZExt(CreateBitCast(to_bits(mask), getIntNTy(lanes_of(mask))), getInt64Ty());
}

Value* LaneBuilder::fold_mask(Value* mask, bool wants_any) {
  if (lanes_of(mask) == 1) return mask;
  if (const auto* known = llvm::dyn_cast<llvm::Constant>(mask); known != nullptr) {
    if (known->isAllOnesValue() || known->isNullValue()) return getInt1(known->isAllOnesValue());
  }
  // Merging registers first leaves one move from SIMD to scalar.
  for (int half = lanes_of(mask) / 2; half >= machine.register_lanes; half /= 2) {
    Value* low = slice(mask, 0, half);
    mask = CreateBinOp(wants_any ? llvm::Instruction::Or : llvm::Instruction::And, low,
                       slice(mask, half, half));
  }
  Value* set = CreateBitCast(to_bits(mask), getIntNTy(lanes_of(mask)));
  return wants_any ? CreateIsNotNull(set)
                   : CreateICmpEQ(set, llvm::Constant::getAllOnesValue(set->getType()));
}

Value* LaneBuilder::scratch(llvm::Type* type, std::int64_t count) {
  llvm::BasicBlock& entry = function_.getEntryBlock();
  llvm::AllocaInst* memory =
      IRBuilder<>(&entry, entry.begin()).CreateAlloca(llvm::ArrayType::get(type, count));
  const std::uint64_t bytes = type->getPrimitiveSizeInBits() / 8 * count;
  memory->setAlignment(llvm::Align(bytes >= 32 ? 4 * machine.register_lanes : 16));
  return memory;
}

Value* LaneBuilder::spill(Value* value) {
  Value* memory = scratch(value->getType());
  CreateAlignedStore(value, memory, llvm::Align(16));
  return memory;
}

llvm::LoadInst* LaneBuilder::load_at(llvm::Type* type, Value* base, Value* index) {
  llvm::Type* scalar = type->getScalarType();
  return CreateAlignedLoad(type, CreateGEP(scalar, base, index),
                           function_.getDataLayout().getABITypeAlign(scalar));
}

void LaneBuilder::store_at(Value* value, Value* base, Value* index) {
  llvm::Type* scalar = value->getType()->getScalarType();
  CreateAlignedStore(value, CreateGEP(scalar, base, index),
                     function_.getDataLayout().getABITypeAlign(scalar));
}

llvm::SyncScope::ID LaneBuilder::device_scope() {
  return getContext().getOrInsertSyncScopeID(machine.target.is_gpu ? "device" : "");
}

llvm::BasicBlock* LaneBuilder::new_block() {
  return llvm::BasicBlock::Create(getContext(), "", &function_);
}

void LaneBuilder::branch(Value* condition, Odds odds, llvm::BasicBlock* yes, llvm::BasicBlock* no) {
  llvm::MDBuilder metadata(getContext());
  llvm::MDNode* weights = nullptr;
  if (odds == Odds::Likely) weights = metadata.createLikelyBranchWeights();
  if (odds == Odds::Unlikely) weights = metadata.createUnlikelyBranchWeights();
  CreateCondBr(condition, yes, no, weights);
}

Parts LaneBuilder::choose(Value* condition, Odds odds, const std::function<Parts()>& yes,
                          const std::function<Parts()>& no) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition))
    return known->isOne() ? yes() : no();
  std::array blocks{new_block(), new_block()};
  llvm::BasicBlock* after = new_block();
  branch(condition, odds, blocks[0], blocks[1]);
  std::array<Parts, 2> values;
  for (const int arm : {0, 1}) {
    SetInsertPoint(blocks[arm]);
    values[arm] = arm == 0 ? yes() : no();
    blocks[arm] = GetInsertBlock();
    CreateBr(after);
  }
  SetInsertPoint(after);
  Parts merged;
  for (std::size_t k = 0; k < values[0].size(); ++k) {
    llvm::PHINode* phi = CreatePHI(values[0][k]->getType(), 2);
    for (const int arm : {0, 1}) phi->addIncoming(values[arm][k], blocks[arm]);
    merged.push_back(phi);
  }
  return merged;
}

void LaneBuilder::when(Value* condition, Odds odds, const std::function<void()>& body) {
  choose(condition, odds, as_arm(body), [] { return Parts{}; });
}

void LaneBuilder::unless(Value* condition, Odds odds, const std::function<void()>& body) {
  choose(condition, odds, [] { return Parts{}; }, as_arm(body));
}

void LaneBuilder::for_each_lane(Value* lanes, const std::function<void(Value*)>& body) {
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* loop = new_block();
  llvm::BasicBlock* after = new_block();
  CreateCondBr(CreateIsNotNull(lanes), loop, after);
  SetInsertPoint(loop);
  llvm::PHINode* remaining = CreatePHI(getInt64Ty(), 2);
  remaining->addIncoming(lanes, before);
  body(CreateBinaryIntrinsic(llvm::Intrinsic::cttz, remaining, getTrue()));
  Value* rest = CreateAnd(remaining, CreateSub(remaining, getInt64(1)));
  remaining->addIncoming(rest, GetInsertBlock());
  CreateCondBr(CreateIsNotNull(rest), loop, after);
  SetInsertPoint(after);
}

}  // namespace lanewise::codegen
