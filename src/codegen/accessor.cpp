#include "codegen/accessor.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/PatternMatch.h>

#include <algorithm>
#include <optional>

#include "codegen/progression.h"

namespace lanewise::codegen {
namespace {

using llvm::Value;
using Odds = LaneBuilder::Odds;

/// A block may cover this many times the scalars that an access needs.
constexpr int kMaxSparseness = 4;

}  // namespace

Accessor::Accessor(LaneBuilder& builder, const Place& place)
    : b_(builder), at_(place), lanes_(place.lanes()), scalar_(builder.memory_type(place.dtype)) {
  split_displacement();
}

Parts Accessor::read() {
  const auto zeros = [&] { return Parts(at_.size, llvm::Constant::getNullValue(row_type())); };
  if (is_linear() && at_.step == 0) {
    return b_.choose(
        b_.any(at_.mask), Odds::Likely, [&] { return zero_inactive(read_one_element()); }, zeros);
  }
  if (can_mask_block() && !is_full() && !transposes()) return unpack(read_masked_block());
  if (is_compact() && !transposes()) {
    return b_.choose(
        b_.all(at_.mask), Odds::Likely,
        [&] { return unpack(b_.CreateAlignedLoad(block_type(), block(), alignment())); },
        [&] { return read_active_lanes(); });
  }
  return b_.choose(b_.any(at_.mask), Odds::Likely, [&] { return zero_inactive(gather()); }, zeros);
}

void Accessor::write(const Parts& values) {
  if (lanes_ == 1)
    return b_.when(at_.mask, Odds::Likely, [&] { write_element(address(at_.offset), values); });
  const auto write_masked = [&] {
    if (can_mask_block() && !transposes()) {
      write_masked_block(pack(values));
    } else {
      write_active_lanes(values);
    }
    return Parts{};
  };
  const auto write_all = [&] {
    if (is_gapless() && !transposes()) {
      b_.CreateAlignedStore(pack(values), block(), alignment());
    } else {
      scatter(values, [&](Value* piece, Value* to) { b_.store_at(piece, to, b_.getInt64(0)); });
    }
    return Parts{};
  };
  const bool masks_well = can_mask_block() && b_.machine.target.has_masks;
  const bool is_plain_block = is_gapless() && !transposes();
  if (is_full() ? masks_well && !is_plain_block && !transposes() : masks_well || !is_plain_block)
    return void(write_masked());
  b_.choose(b_.all(at_.mask), Odds::Likely, write_all, write_masked);
}

void Accessor::scatter(const Parts& rows, const PieceWriter& write) {
  scatter_elements(b_, lane_addresses(at_.offset), rows, write);
}

void Accessor::scatter_sums(Parts rows, const PieceWriter& add) {
  const auto sum = is_float(at_.dtype) ? llvm::Instruction::FAdd : llvm::Instruction::Add;
  for (Value*& row : rows)
    row = b_.blend(at_.mask, row, llvm::ConstantExpr::getBinOpIdentity(sum, row_type()));
  if (is_linear()) at_.offset = spread_offsets();
  scatter_elements(b_, lane_addresses(with_stand_ins(at_.offset)), rows, add);
}

Value* Accessor::take_turns(Parts rows, const std::function<Value*(Value*, const Parts&)>& turn) {
  const auto zero = [&] { return Parts{llvm::Constant::getNullValue(row_type())}; };
  if (lanes_ == 1) {
    return b_.choose(
        at_.mask, Odds::Likely, [&] { return Parts{turn(address(at_.offset), rows)}; }, zero)[0];
  }
  for (Value*& row : rows) row = b_.spill(row);
  Value* olds = b_.spill(zero()[0]);
  for_active_lanes([&](Value* lane, Value* element) {
    Parts values;
    for (Value* row : rows) values.push_back(b_.load_at(scalar_, row, lane));
    b_.store_at(turn(element, values), olds, lane);
  });
  return b_.load_at(row_type(), olds, b_.getInt64(0));
}

// ---- Addresses

/// A small constant moves from a 32-bit offset to the base, where it costs nothing. The sum is
/// an offset into an array that is not huge, so neither part can have wrapped.
void Accessor::split_displacement() {
  namespace match = llvm::PatternMatch;
  Value* rest = nullptr;
  const llvm::APInt* constant = nullptr;
  if (match::match(at_.offset, match::m_Add(match::m_Value(rest), match::m_APInt(constant))) &&
      constant->isSignedIntN(28)) {
    at_.offset = rest;
    displacement_ = constant->getSExtValue();
  }
}

Value* Accessor::address(Value* offset, std::int64_t further) {
  Value* start = b_.CreateGEP(scalar_, at_.base, b_.CreateSExt(offset, b_.getInt64Ty()));
  return b_.CreateGEP(scalar_, start, b_.getInt64(displacement_ + further));
}

/// Moves between SIMD and scalar registers are scarce, so offsets of 32 bits cross in pairs.
Value* Accessor::offset_of_lane(Value* offsets, int lane) {
  if (offsets->getType()->getScalarSizeInBits() != 32)
    return b_.CreateExtractElement(offsets, lane);
  llvm::Type* word = b_.getInt64Ty();
  Value* pairs = b_.CreateBitCast(offsets, LaneBuilder::with_lanes(word, lanes_ / 2));
  // The empty assembly keeps LLVM from undoing this.
  llvm::CallInst* pair = b_.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(word, {word}, false), "", "=r,0", false),
      b_.CreateExtractElement(pairs, lane / 2));
  pair->setDoesNotAccessMemory();
  pair->setDoesNotThrow();
  pair->addFnAttr(llvm::Attribute::WillReturn);
  return lane % 2 == 0 ? b_.CreateTrunc(pair, b_.getInt32Ty()) : b_.CreateAShr(pair, 32);
}

/// Every lane's offset must be in range.
Parts Accessor::lane_addresses(Value* offsets) {
  const std::optional<Progression> steps =
      is_linear() ? std::nullopt : find_progression(b_, offsets);
  Parts addresses;
  for (int lane = 0; lane < lanes_; ++lane) {
    if (is_linear()) {
      addresses.push_back(address(offsets, std::int64_t{lane} * at_.step));
    } else if (!steps) {
      addresses.push_back(address(offset_of_lane(offsets, lane)));
    } else if (lane == 0) {
      addresses.push_back(address(steps->first));
    } else {
      addresses.push_back(
          b_.CreateGEP(scalar_, addresses.back(), b_.CreateSExt(steps->step, b_.getInt64Ty())));
    }
  }
  return addresses;
}

bool Accessor::is_full() const {
  return llvm::PatternMatch::match(at_.mask, llvm::PatternMatch::m_AllOnes());
}

// ---- As one block, from the lowest scalar of any lane to the highest

llvm::Type* Accessor::block_type() const { return LaneBuilder::with_lanes(scalar_, block_size()); }

Value* Accessor::block(int further) { return address(at_.offset, further - first_lane_position()); }

bool Accessor::is_compact() const { return is_linear() && pitch() <= kMaxSparseness * at_.size; }

bool Accessor::can_mask_block() const {
  const Machine& machine = b_.machine;
  if (machine.target.has_masks) return is_compact() && pitch() >= at_.size;
  return is_gapless() && machine.has_masked_moves && byte_size(at_.dtype) >= 4;
}

/// Arranges the rows, each with a value for every lane, as a block. Gaps hold anything.
Value* Accessor::pack(const Parts& values) {
  Value* rows = at_.size == 1 ? values[0] : llvm::concatenateVectors(b_, values);
  llvm::SmallVector<int> picks(std::size_t{1} * lanes_ * pitch(), llvm::PoisonMaskElem);
  for (int lane = 0; lane < lanes_; ++lane) {
    for (int k = 0; k < at_.size; ++k)
      picks[first_lane_position() + (lane * at_.step) + k] = (k * lanes_) + lane;
  }
  return at_.step == 1 ? rows : b_.CreateShuffleVector(rows, picks);
}

/// A masked block moves in pieces of one scalar for each lane, since LLVM takes a mask of any other
/// length apart bit by bit.
Value* Accessor::piece_mask(int piece) {
  llvm::SmallVector<int> owners;
  for (int k = 0; k < lanes_; ++k) {
    const auto [element, component] = std::div((piece * lanes_) + k, pitch());
    const int lane = at_.step > 0 ? element : lanes_ - 1 - element;
    owners.push_back(component < at_.size ? lane : lanes_);
  }
  if (at_.step == 1) return b_.to_bits(at_.mask);
  Value* gaps = llvm::Constant::getNullValue(at_.mask->getType());
  return b_.to_bits(b_.CreateShuffleVector(at_.mask, gaps, owners));
}

Value* Accessor::read_masked_block() {
  Parts pieces;
  for (int piece = 0; piece < pitch(); ++piece) {
    Value* start = block(piece * lanes_);
    pieces.push_back(b_.CreateMaskedLoad(row_type(), start, alignment(), piece_mask(piece),
                                         llvm::Constant::getNullValue(row_type())));
  }
  return pitch() == 1 ? pieces[0] : llvm::concatenateVectors(b_, pieces);
}

void Accessor::write_masked_block(Value* scalars) {
  for (int piece = 0; piece < pitch(); ++piece) {
    Value* start = block(piece * lanes_);
    Value* some = pitch() == 1 ? scalars : b_.slice(scalars, piece * lanes_, lanes_);
    b_.CreateMaskedStore(some, start, alignment(), piece_mask(piece));
  }
}

Parts Accessor::unpack(Value* block) {
  if (at_.step == 1 && at_.size == 1) return {block};
  Parts rows;
  for (int k = 0; k < at_.size; ++k)
    rows.push_back(b_.slice(block, first_lane_position() + k, lanes_, at_.step));
  return rows;
}

// ---- One lane after another

Parts Accessor::read_one_element() {
  Parts rows;
  for (int k = 0; k < at_.size; ++k) {
    llvm::LoadInst* value = b_.load_at(scalar_, address(at_.offset), b_.getInt64(k));
    if (at_.is_read_only)
      value->setMetadata(llvm::LLVMContext::MD_invariant_load,
                         llvm::MDNode::get(b_.getContext(), {}));
    rows.push_back(lanes_ == 1 ? value : b_.CreateVectorSplat(lanes_, value));
  }
  return rows;
}

Parts Accessor::zero_inactive(Parts rows) {
  if (lanes_ == 1 || is_full()) return rows;
  for (Value*& row : rows)
    row = b_.CreateSelect(b_.to_bits(at_.mask), row, llvm::Constant::getNullValue(row_type()));
  return rows;
}

/// Gives each inactive lane the offset of the first active one.
Value* Accessor::with_stand_ins(Value* offsets) {
  Value* lanes = b_.lane_set(at_.mask);
  Value* first = b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes, b_.getTrue());
  Value* safe = b_.CreateVectorSplat(lanes_, b_.CreateExtractElement(offsets, first));
  return b_.CreateSelect(b_.to_bits(at_.mask), offsets, safe);
}

/// Some lane must be active.
Parts Accessor::gather() {
  Value* offsets = at_.offset;
  if (!is_full()) {
    if (is_linear()) offsets = at_.offset = spread_offsets();
    offsets = b_.choose(
        b_.all(at_.mask), Odds::Even, [&] { return Parts{offsets}; },
        [&] { return Parts{with_stand_ins(offsets)}; })[0];
  }
  return gather_elements(b_, lane_addresses(offsets), scalar_, at_.size);
}

Value* Accessor::spread_offsets() {
  llvm::Type* type = LaneBuilder::with_lanes(at_.offset->getType(), lanes_);
  Value* distances =
      b_.CreateMul(b_.CreateStepVector(type), llvm::ConstantInt::getSigned(type, at_.step));
  return b_.CreateAdd(b_.CreateVectorSplat(lanes_, at_.offset), distances);
}

void Accessor::write_element(Value* element, const Parts& values) {
  for (int k = 0; k < at_.size; ++k) b_.store_at(values[k], element, b_.getInt64(k));
}

// ---- In a loop over the active lanes

void Accessor::for_active_lanes(const std::function<void(Value* lane, Value* element)>& body) {
  Value* offsets = b_.spill(is_linear() ? spread_offsets() : at_.offset);
  b_.for_each_lane(b_.lane_set(at_.mask), [&](Value* lane) {
    body(lane, address(b_.load_at(at_.offset->getType()->getScalarType(), offsets, lane)));
  });
}

Parts Accessor::read_active_lanes() {
  Parts rows;
  for (int k = 0; k < at_.size; ++k)
    rows.push_back(b_.spill(llvm::Constant::getNullValue(row_type())));
  for_active_lanes([&](Value* lane, Value* element) {
    for (int k = 0; k < at_.size; ++k)
      b_.store_at(b_.load_at(scalar_, element, b_.getInt64(k)), rows[k], lane);
  });
  for (Value*& row : rows) row = b_.load_at(row_type(), row, b_.getInt64(0));
  return rows;
}

void Accessor::write_active_lanes(Parts rows) {
  for (Value*& row : rows) row = b_.spill(row);
  for_active_lanes([&](Value* lane, Value* element) {
    Parts values;
    for (Value* row : rows) values.push_back(b_.load_at(scalar_, row, lane));
    write_element(element, values);
  });
}

}  // namespace lanewise::codegen
