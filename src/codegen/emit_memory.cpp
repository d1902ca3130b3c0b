// Lanes reach memory in one of three ways, fastest first: as one block, perhaps shuffled; one lane
// after another, in straight-line code; or in a loop over the active lanes. No gather or scatter
// instruction is used, since on most processors they are slower than the second way.
#include "codegen/emit_memory.h"

#include <fmt/core.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/PatternMatch.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>

#include "codegen/emit_arithmetic.h"
#include "codegen/emit_atomic.h"
#include "codegen/progression.h"
#include "codegen/shared_code.h"
#include "codegen/transpose.h"

namespace lanewise::codegen {
namespace {

using llvm::Value;
using Odds = LaneBuilder::Odds;

/// A block read may cover this many times the scalars that it needs.
constexpr int kMaxSparseness = 4;

class Accessor {
 public:
  Accessor(LaneBuilder& builder, const Place& place)
      : b_(builder), at_(place), lanes_(place.lanes()), scalar_(builder.memory_type(place.dtype)) {
    split_displacement();
  }

  Parts read() {
    const auto zeros = [&] { return Parts(at_.size, llvm::Constant::getNullValue(row_type())); };
    if (is_linear() && at_.step == 0) {
      return b_.choose(
          b_.any(at_.mask), Odds::Likely, [&] { return zero_inactive(read_one_element()); }, zeros);
    }
    if (can_mask_block() && !is_full() && !transposes())
      return unpack(b_.CreateMaskedLoad(block_type(), block(), alignment(), block_mask(),
                                        llvm::Constant::getNullValue(block_type())));
    if (is_linear() && std::abs(at_.step) <= kMaxSparseness * at_.size && !transposes()) {
      return b_.choose(
          b_.all(at_.mask), Odds::Likely,
          [&] { return unpack(b_.CreateAlignedLoad(block_type(), block(), alignment())); },
          [&] { return read_active_lanes(); });
    }
    return b_.choose(
        b_.any(at_.mask), Odds::Likely, [&] { return zero_inactive(gather()); }, zeros);
  }

  void write(const Parts& values) {
    if (lanes_ == 1)
      return b_.when(at_.mask, Odds::Likely, [&] { write_element(address(at_.offset), values); });
    const auto write_masked = [&] {
      if (can_mask_block() && !transposes()) {
        b_.CreateMaskedStore(pack(values), block(), alignment(), block_mask());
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
    if (!is_full() && (masks_well || !is_gapless() || transposes())) return void(write_masked());
    b_.choose(b_.all(at_.mask), Odds::Likely, write_all, write_masked);
  }

  /// Every lane must be active.
  void scatter(const Parts& rows, const PieceWriter& write) {
    scatter_elements(b_, lane_addresses(at_.offset), rows, write);
  }

  /// Some lane must be active. The others add zero where the first active one adds.
  void scatter_sums(Parts rows, const PieceWriter& add) {
    const auto sum = is_float(at_.dtype) ? llvm::Instruction::FAdd : llvm::Instruction::Add;
    for (Value*& row : rows)
      row = b_.blend(at_.mask, row, llvm::ConstantExpr::getBinOpIdentity(sum, row_type()));
    if (is_linear()) at_.offset = spread_offsets();
    scatter_elements(b_, lane_addresses(with_stand_ins(at_.offset)), rows, add);
  }

  /// Calls `turn` for each active lane in order, with its address and its share of `rows`.
  Value* take_turns(Parts rows, const std::function<Value*(Value*, const Parts&)>& turn) {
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

 private:
  // ---- Addresses

  /// A small constant moves from a 32-bit offset to the base, where it costs nothing. The sum is
  /// an offset into an array that is not huge, so neither part can have wrapped.
  void split_displacement() {
    namespace match = llvm::PatternMatch;
    Value* rest = nullptr;
    const llvm::APInt* constant = nullptr;
    if (match::match(at_.offset, match::m_Add(match::m_Value(rest), match::m_APInt(constant))) &&
        constant->isSignedIntN(28)) {
      at_.offset = rest;
      displacement_ = constant->getSExtValue();
    }
  }

  Value* address(Value* offset, std::int64_t further = 0) {
    Value* start = b_.CreateGEP(scalar_, at_.base, b_.CreateSExt(offset, b_.getInt64Ty()));
    return b_.CreateGEP(scalar_, start, b_.getInt64(displacement_ + further));
  }

  /// Moves between SIMD and scalar registers are scarce, so offsets of 32 bits cross in pairs.
  Value* offset_of_lane(Value* offsets, int lane) {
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
  Parts lane_addresses(Value* offsets) {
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

  [[nodiscard]] bool is_linear() const { return LaneBuilder::lanes_of(at_.offset) == 1; }
  [[nodiscard]] bool is_gapless() const { return is_linear() && std::abs(at_.step) == at_.size; }
  [[nodiscard]] bool is_full() const {
    return llvm::PatternMatch::match(at_.mask, llvm::PatternMatch::m_AllOnes());
  }
  /// Shuffling a block of large elements takes work that grows with the square of their size.
  [[nodiscard]] bool transposes() const { return at_.size >= 4; }
  [[nodiscard]] llvm::Align alignment() const { return llvm::Align(byte_size(at_.dtype)); }
  [[nodiscard]] llvm::Type* row_type() const { return LaneBuilder::with_lanes(scalar_, lanes_); }

  // ---- As one block, from the lowest scalar of any lane to the highest

  [[nodiscard]] int block_size() const { return ((lanes_ - 1) * std::abs(at_.step)) + at_.size; }
  [[nodiscard]] int first_lane_position() const { return (lanes_ - 1) * std::max(-at_.step, 0); }
  [[nodiscard]] llvm::Type* block_type() const {
    return LaneBuilder::with_lanes(scalar_, block_size());
  }
  Value* block() { return address(at_.offset, -first_lane_position()); }

  [[nodiscard]] bool can_mask_block() const {
    const Machine& machine = b_.machine;
    return is_gapless() &&
           (machine.target.has_masks || (machine.has_masked_moves && byte_size(at_.dtype) >= 4));
  }

  /// Arranges `rows`, each with a value for every lane, as a gapless block.
  Value* arrange(Value* rows, int row_step) {
    llvm::SmallVector<int> picks(block_size());
    for (int lane = 0; lane < lanes_; ++lane) {
      for (int k = 0; k < at_.size; ++k)
        picks[first_lane_position() + (lane * at_.step) + k] = (k * row_step) + lane;
    }
    return at_.step == 1 ? rows : b_.CreateShuffleVector(rows, picks);
  }

  Value* block_mask() { return b_.to_bits(arrange(at_.mask, 0)); }
  Value* pack(const Parts& values) {
    return arrange(at_.size == 1 ? values[0] : llvm::concatenateVectors(b_, values), lanes_);
  }

  Parts unpack(Value* block) {
    if (at_.step == 1 && at_.size == 1) return {block};
    Parts rows;
    for (int k = 0; k < at_.size; ++k)
      rows.push_back(b_.slice(block, first_lane_position() + k, lanes_, at_.step));
    return rows;
  }

  // ---- One lane after another

  Parts read_one_element() {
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

  Parts zero_inactive(Parts rows) {
    if (lanes_ == 1 || is_full()) return rows;
    for (Value*& row : rows)
      row = b_.CreateSelect(b_.to_bits(at_.mask), row, llvm::Constant::getNullValue(row_type()));
    return rows;
  }

  /// Gives each inactive lane the offset of the first active one.
  Value* with_stand_ins(Value* offsets) {
    Value* lanes = b_.lane_set(at_.mask);
    Value* first = b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes, b_.getTrue());
    Value* safe = b_.CreateVectorSplat(lanes_, b_.CreateExtractElement(offsets, first));
    return b_.CreateSelect(b_.to_bits(at_.mask), offsets, safe);
  }

  /// Some lane must be active.
  Parts gather() {
    Value* offsets = at_.offset;
    if (!is_full()) {
      if (is_linear()) offsets = at_.offset = spread_offsets();
      offsets = b_.choose(
          b_.all(at_.mask), Odds::Even, [&] { return Parts{offsets}; },
          [&] { return Parts{with_stand_ins(offsets)}; })[0];
    }
    return gather_elements(b_, lane_addresses(offsets), scalar_, at_.size);
  }

  Value* spread_offsets() {
    llvm::Type* type = LaneBuilder::with_lanes(at_.offset->getType(), lanes_);
    Value* distances =
        b_.CreateMul(b_.CreateStepVector(type), llvm::ConstantInt::getSigned(type, at_.step));
    return b_.CreateAdd(b_.CreateVectorSplat(lanes_, at_.offset), distances);
  }

  void write_element(Value* element, const Parts& values) {
    for (int k = 0; k < at_.size; ++k) b_.store_at(values[k], element, b_.getInt64(k));
  }

  // ---- In a loop over the active lanes

  void for_active_lanes(const std::function<void(Value* lane, Value* element)>& body) {
    Value* offsets = b_.spill(is_linear() ? spread_offsets() : at_.offset);
    b_.for_each_lane(b_.lane_set(at_.mask), [&](Value* lane) {
      body(lane, address(b_.load_at(at_.offset->getType()->getScalarType(), offsets, lane)));
    });
  }

  Parts read_active_lanes() {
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

  void write_active_lanes(Parts rows) {
    for (Value*& row : rows) row = b_.spill(row);
    for_active_lanes([&](Value* lane, Value* element) {
      Parts values;
      for (Value* row : rows) values.push_back(b_.load_at(scalar_, row, lane));
      write_element(element, values);
    });
  }

  LaneBuilder& b_;
  Place at_;
  int lanes_;
  llvm::Type* scalar_;
  std::int64_t displacement_ = 0;
};

/// Runs `access` in place, or in code that all rare accesses of its kind share.
Parts perform(LaneBuilder& b, const Place& place, std::string_view kind, const Parts& values,
              const std::function<Parts(LaneBuilder&, const Place&, const Parts&)>& access) {
  const bool is_short = LaneBuilder::lanes_of(place.offset) == 1 && place.size == 1 &&
                        (place.step == 0 || place.step == 1) && kind == "read";
  if (!place.is_rare || place.lanes() == 1 || is_short) return access(b, place, values);
  Parts arguments{place.base, place.offset, place.mask};
  arguments.append(values);
  const std::string name =
      fmt::format("{} {} {} {}", kind, spelling(place.dtype), place.size, place.step);
  return call_shared(b, name, arguments, [&](LaneBuilder& inner, const Parts& in) {
    return access(inner, {place.dtype, place.size, in[0], in[1], place.step, in[2]},
                  Parts(in.begin() + 3, in.end()));
  });
}

/// Updates a scalar, or if it is alone a short vector, and returns what was there. Both values are
/// as memory holds them.
Value* update_at(LaneBuilder& b, Value* address, Combination how, ir::DType dtype, Value* value) {
  const auto plainly = [&] {
    Value* old = b.load_at(value->getType(), address, b.getInt64(0));
    Value* combined = emit_arithmetic(b, how.combiner, dtype,
                                      {b.from_memory(old, dtype), b.from_memory(value, dtype)});
    b.store_at(b.to_memory(combined, dtype), address, b.getInt64(0));
    return Parts{old};
  };
  const auto atomically = [&] {
    return Parts{emit_atomic(b, address, how.combiner, dtype, value)};
  };
  return b.choose(how.is_alone, Odds::Likely, plainly, atomically)[0];
}

PieceWriter plain_updater(LaneBuilder& b, ir::Opcode combiner, ir::DType dtype) {
  return [&b, combiner, dtype](Value* piece, Value* address) {
    update_at(b, address, {combiner, b.getTrue()}, dtype, piece);
  };
}

Parts update_by_turns(LaneBuilder& b, const Place& place, Combination how, const Parts& rows) {
  Accessor(b, place).take_turns(rows, [&](Value* address, const Parts& own) {
    Value* old = nullptr;
    for (unsigned k = 0; Value* component : own) {
      Value* at = b.CreateConstGEP1_32(component->getType(), address, k++);
      old = update_at(b, at, how, place.dtype, component);
    }
    return old;
  });
  return {};
}

/// A loop over the active lanes ends unpredictably, so a sum avoids it unless most lanes are idle.
Parts update_some_lanes(LaneBuilder& b, const Place& place, Combination how, const Parts& rows) {
  const auto by_turns = [&] { return update_by_turns(b, place, how, rows); };
  if (how.combiner != ir::Opcode::Add || byte_size(place.dtype) < 4) return by_turns();
  const auto all_at_once = [&] {
    Accessor(b, place).scatter_sums(rows, plain_updater(b, how.combiner, place.dtype));
    return Parts{};
  };
  Value* active = b.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, b.lane_set(place.mask));
  Value* is_busy = b.CreateICmpUGT(active, b.getInt64(place.lanes() / 4));
  return b.choose(b.CreateAnd(is_busy, how.is_alone), Odds::Likely, all_at_once, by_turns);
}

}  // namespace

Parts emit_read(LaneBuilder& b, const Place& place) {
  Parts values = perform(
      b, place, "read", {},
      [](LaneBuilder& inner, const Place& at, const Parts&) { return Accessor(inner, at).read(); });
  for (Value*& value : values) value = b.from_memory(value, place.dtype);
  return values;
}

void emit_write(LaneBuilder& b, const Place& place, Parts values) {
  for (Value*& value : values) value = b.to_memory(value, place.dtype);
  perform(b, place, "write", values, [](LaneBuilder& inner, const Place& at, const Parts& rows) {
    Accessor(inner, at).write(rows);
    return Parts{};
  });
}

Value* emit_update(LaneBuilder& b, const Place& place, Combination how, Value* value) {
  const auto turn = [&](Value* address, const Parts& values) {
    return update_at(b, address, how, place.dtype, values[0]);
  };
  const Parts rows{b.to_memory(value, place.dtype)};
  return b.from_memory(Accessor(b, place).take_turns(rows, turn), place.dtype);
}

void emit_blind_update(LaneBuilder& b, const Place& place, Combination how, Parts values) {
  Parts rows = values;
  for (Value*& row : rows) row = b.to_memory(row, place.dtype);
  if (place.lanes() == 1) return void(update_by_turns(b, place, how, rows));
  const auto out_of_line = [&] {
    Place rare = place;
    rare.is_rare = true;
    Parts arguments = rows;
    arguments.push_back(how.is_alone);
    return perform(b, rare, spelling(how.combiner), arguments,
                   [&](LaneBuilder& inner, const Place& at, Parts in) {
                     Value* is_alone = in.pop_back_val();
                     return update_some_lanes(inner, at, {how.combiner, is_alone}, in);
                   });
  };
  const auto as_block = [&] {
    Parts combined = emit_read(b, place);
    for (int k = 0; k < place.size; ++k)
      combined[k] = emit_arithmetic(b, how.combiner, place.dtype, {combined[k], values[k]});
    emit_write(b, place, combined);
    return Parts{};
  };
  const auto in_line = [&] {
    Accessor(b, place).scatter(rows, plain_updater(b, how.combiner, place.dtype));
    return Parts{};
  };
  if (place.is_rare) {
    out_of_line();
  } else if (LaneBuilder::lanes_of(place.offset) == 1 && std::abs(place.step) == place.size) {
    b.choose(how.is_alone, Odds::Likely, as_block, out_of_line);
  } else {
    b.choose(b.CreateAnd(b.all(place.mask), how.is_alone), Odds::Likely, in_line, out_of_line);
  }
}

Value* emit_swap(LaneBuilder& b, const Place& place, Parts values) {
  const auto turn = [&](Value* address, const Parts& own) {
    return emit_atomic_swap(b, address, place.dtype, own);
  };
  for (Value*& value : values) value = b.to_memory(value, place.dtype);
  return b.from_memory(Accessor(b, place).take_turns(values, turn), place.dtype);
}

}  // namespace lanewise::codegen
