#include "codegen/emitter.h"

#include "codegen/emit_arithmetic.h"
#include "codegen/emit_cast.h"
#include "codegen/emit_estimate.h"
#include "codegen/emit_memory.h"
#include "support/assert.h"

namespace lanewise::codegen {

using ir::DType;
using ir::Opcode;
using ir::Rule;
using llvm::Value;

namespace {

bool implies_claim(const ir::Value* condition, const ir::Value* array) {
  if (const ir::Op* both = condition->defined_by(Opcode::And))
    return implies_claim(both->operands[0], array) || implies_claim(both->operands[1], array);
  const ir::Op* claim = condition->defined_by(Opcode::Claim);
  return claim != nullptr && claim->operands[0] == array;
}

void prefetch(LaneBuilder& b, Value* address, std::int64_t lines) {
  constexpr std::int64_t kLineBytes = 64;
  for (std::int64_t line = 0; line < lines; ++line) {
    // To be read, kept in every cache, and as data.
    b.CreateIntrinsic(llvm::Intrinsic::prefetch, {address->getType()},
                      {b.CreatePtrAdd(address, b.getInt64(line * kLineBytes)), b.getInt32(0),
                       b.getInt32(3), b.getInt32(1)});
  }
}

}  // namespace

Emitter::Emitter(const ir::Function& source, llvm::Function& function, const Machine& machine)
    : source_(source), function_(function), b_(function, machine), values_(source.value_count()) {
  for (const ir::Value* value : source.constants()) {
    parts(value) = {
        b_.constant({value->dtype(), static_cast<Word>(value->def->attributes.immediate)})};
  }
}

Parts& Emitter::parts(const ir::Value* value) { return values_[value->id]; }

Parts Emitter::get(ir::ValueSpan values) {
  Parts all;
  for (const ir::Value* value : values) all.append(parts(value));
  return all;
}

void Emitter::set(ir::ValueSpan values, llvm::ArrayRef<Value*> scalars) {
  for (std::size_t k = 0; k < values.size(); ++k) parts(values[k]) = {scalars[k]};
}

void Emitter::load_words(ir::ValueSpan values, Value* words, unsigned address_space) {
  std::int64_t position = 0;
  for (const ir::Value* value : values) {
    const bool is_array = value->type.is_array();
    for (int k = 0; k < word_count(value->type); ++k) {
      llvm::Type* type = is_array && k == 0 ? static_cast<llvm::Type*>(b_.getPtrTy(address_space))
                                            : b_.getInt64Ty();
      Value* word = b_.load_at(type, words, b_.getInt64(position++));
      parts(value).push_back(is_array ? word : b_.from_word(word, value->dtype()));
    }
  }
}

void Emitter::store_words(ir::ValueSpan values, Value* words) {
  std::int64_t position = 0;
  for (const ir::Value* value : values) {
    for (Value* part : parts(value)) {
      b_.store_at(value->type.is_array() ? part : b_.to_word(part, value->dtype()), words,
                  b_.getInt64(position++));
    }
  }
}

void Emitter::store_message(LaneBuilder& b, Value* mask, ir::ValueSpan values,
                            llvm::ArrayRef<Value*> contents, Value* words) {
  Value* lane = nullptr;
  for (std::size_t k = 0; k < values.size(); ++k) {
    Value* scalar = contents[k];
    const DType dtype = values[k]->dtype();
    if (values[k]->type.lanes() > 1) {
      if (lane == nullptr)
        lane = b.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, b.lane_set(mask), b.getTrue());
      scalar = b.CreateExtractElement(scalar, lane);
    }
    if (is_integer(dtype)) scalar = emit_cast(b, scalar, dtype, DType::I64);
    b.store_at(scalar, words, b.getInt64(k));
  }
}

void Emitter::clear(Value* memory, const ir::ArrayType& type) {
  b_.CreateMemSet(memory, b_.getInt8(0), scalar_count(type) * byte_size(type.dtype),
                  llvm::Align(16));
}

Parts Emitter::emit(const ir::Region& region) {
  for (const ir::Op* op : region.ops) emit(*op);
  return get(region.yields);
}

void Emitter::emit(const ir::Op& op) {
  const auto immediate = static_cast<std::size_t>(op.attributes.immediate);
  switch (rule_of(op.code)) {
    case Rule::Unary:
    case Rule::Binary:
    case Rule::IntegerUnary:
    case Rule::IntegerBinary:
    case Rule::FloatUnary:
    case Rule::FloatBinary:
    case Rule::FloatTernary:
    case Rule::Compare:
    case Rule::Select:
    case Rule::Cast:
    case Rule::Bitcast:
      return set(op, emit_elementwise(op));
    case Rule::Make:
      parts(op.result()) = get(op.operands);
      return;
    case Rule::Fill:
      return parts(op.result()).assign(op.result()->type.shape().size(), get(op.operands[0]));
    case Rule::Extract:
      return set(op, parts(op.operands[0])[immediate]);
    case Rule::Allocate:
      if (op.code != Opcode::Slot) return emit_special(op);
      set(op, heap_slots_.contains(&op) ? heap_slots_[&op]
                                        : b_.scratch(b_.memory_type(op.result()->dtype()),
                                                     scalar_count(op.result()->type.array())));
      return clear(get(op.result()), op.result()->type.array());
    case Rule::ArrayProperty: {
      const std::size_t skipped =
          op.code == Opcode::Stride ? op.operands[0]->type.array().rank() : 0;
      return set(op, parts(op.operands[0])[1 + skipped + immediate]);
    }
    case Rule::View:
    case Rule::NoArray:
    case Rule::Address:
      return emit_array(op);
    case Rule::Reduce:
      return emit_reduce(op);
    case Rule::Read:
    case Rule::Write:
    case Rule::Update:
      return emit_access(op);
    case Rule::If:
      return emit_if(op);
    case Rule::For:
    case Rule::While:
      return emit_loop(op);
    case Rule::Alloc:
    case Rule::Free:
    case Rule::HeapMark:
    case Rule::Matmul:
    case Rule::Factor:
    case Rule::Claim:
    case Rule::Guard:
    case Rule::Call:
    case Rule::Message:
    case Rule::LaunchKey:
    case Rule::Thread:
    case Rule::Barrier:
    case Rule::Shuffle:
      return emit_special(op);
    case Rule::Splat:
      for (Value* part : parts(op.operands[0])) {
        const int lanes = op.result()->type.lanes();
        llvm::Type* lane = b_.type_of(op.result()->dtype(), lanes)->getScalarType();
        parts(op.result()).push_back(b_.CreateVectorSplat(lanes, b_.CreateSExt(part, lane)));
      }
      return;
    case Rule::Iota:
      return set(op,
                 b_.CreateStepVector(b_.type_of(op.result()->dtype(), op.result()->type.lanes())));
    case Rule::FoldLanes:
      return set(op, emit_fold(op));
    case Rule::Constant:
    case Rule::Power:
    case Rule::Overlaps:
    case Rule::Load:
    case Rule::Store:
    case Rule::Atomic:
    case Rule::Parallel:
    case Rule::Scope:
    case Rule::Exit:
    case Rule::Random:
      LW_UNREACHABLE("an op was not lowered: " + std::string(spelling(op.code)));
  }
}

Value* Emitter::emit_elementwise(const ir::Op& op) {
  const ir::Type& type = op.result()->type;
  const DType from = op.operands[0]->dtype();
  const Parts in = get(op.operands);
  if (op.code == Opcode::Select) return b_.blend(in[0], in[1], in[2]);
  if (op.code == Opcode::Cast) return emit_cast(b_, in[0], from, type.dtype());
  if (op.code == Opcode::Bitcast)
    return b_.CreateBitCast(in[0], b_.type_of(type.dtype(), type.lanes()));
  if (op.code == Opcode::Rsqrt && op.attributes.fast && from == DType::F32) {
    if (Value* estimate = emit_rsqrt_estimate(b_, in[0])) return estimate;
  }
  return emit_arithmetic(b_, op.code, from, in);
}

void Emitter::emit_array(const ir::Op& op) {
  const Parts in =
      get(op.operands.empty() ? ir::ValueSpan() : ir::ValueSpan(op.operands).subspan(1));
  if (op.code == Opcode::Address)
    return set(op, b_.CreatePtrToInt(get(op.operands[0]), b_.getInt64Ty()));
  Parts& words = parts(op.result());
  if (op.code == Opcode::NoArray) {
    // A GPU's arrays are in its global memory, which is address space 1.
    words = {llvm::ConstantPointerNull::get(b_.getPtrTy(b_.machine.target.is_gpu ? 1 : 0))};
  } else {
    words = in;
    words[0] = b_.CreateGEP(b_.memory_type(op.result()->dtype()), get(op.operands[0]), in[0]);
    if (op.attributes.immediate != 0) {
      Value* next = b_.CreateGEP(b_.memory_type(op.result()->dtype()), words[0], in[2]);
      prefetch(b_, next, op.attributes.immediate);
    }
  }
  words.resize(word_count(op.result()->type), b_.getInt64(0));
}

Value* Emitter::emit_fold(const ir::Op& op) {
  const Opcode combiner = op.attributes.combiner;
  const DType dtype = op.result()->dtype();
  Value* lanes = get(op.operands[0]);
  if (dtype == DType::U1 && combiner == Opcode::Or) return b_.any(lanes);
  if (dtype == DType::U1 && combiner == Opcode::And) return b_.all(lanes);
  for (int half = LaneBuilder::lanes_of(lanes) / 2; half > 1; half /= 2) {
    lanes = emit_arithmetic(b_, combiner, dtype,
                            {b_.slice(lanes, 0, half), b_.slice(lanes, half, half)});
  }
  if (dtype == DType::U1) lanes = b_.to_bits(lanes);
  return emit_arithmetic(
      b_, combiner, dtype,
      {b_.CreateExtractElement(lanes, b_.getInt32(0)), b_.CreateExtractElement(lanes, 1)});
}

Value* Emitter::is_alone(const ir::Op& update) {
  const auto claim = claims_.find(update.operands[0]);
  if (claim == claims_.end()) return b_.getInt1(update.attributes.alone);
  // Inside an `if` on the claim's result, there is no need to ask again.
  for (const ir::Region* arm = update.parent; arm->parent != nullptr; arm = arm->parent->parent) {
    const ir::Op& branch = *arm->parent;
    if (branch.code == Opcode::If && arm == branch.regions[0] &&
        implies_claim(branch.operands[0], update.operands[0]))
      return b_.getTrue();
  }
  return claim->second;
}

void Emitter::emit_access(const ir::Op& op) {
  const ir::Value* moved = op.results.empty() ? op.operands[3] : op.result();
  const Place place{.dtype = moved->dtype(),
                    .size = moved->type.shape().size(),
                    .base = get(op.operands[0]),
                    .offset = get(op.operands[1]),
                    .step = static_cast<int>(op.attributes.immediate),
                    .mask = get(op.operands[2]),
                    .is_read_only = op.attributes.read_only,
                    .is_rare = rare_regions_ > 0};
  if (op.code == Opcode::Read) parts(moved) = emit_read(b_, place);
  if (op.code == Opcode::Write) emit_write(b_, place, parts(moved));
  if (op.code == Opcode::Update) {
    const Combination how{op.attributes.combiner, is_alone(op)};
    if (op.results.empty()) return emit_blind_update(b_, place, how, parts(moved));
    set(op, emit_update(b_, place, how, get(op.operands[3])));
  }
  if (op.code == Opcode::Swap) {
    Parts values;
    for (const ir::Value* value : ir::ValueSpan(op.operands).subspan(3))
      values.push_back(get(value));
    set(op, emit_swap(b_, place, values));
  }
}

void Emitter::emit_reduce(const ir::Op& op) {
  const DType dtype = op.operands[0]->dtype();
  const Place place{dtype, 1, get(op.operands[0]), b_.getInt32(0), 0, b_.getTrue()};
  Value* value = emit_cast(b_, get(op.operands[1]), op.operands[1]->dtype(), dtype);
  emit_write(
      b_, place,
      {emit_arithmetic(b_, op.attributes.combiner, dtype, {emit_read(b_, place)[0], value})});
}

}  // namespace lanewise::codegen
