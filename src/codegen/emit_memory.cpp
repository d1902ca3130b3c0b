#include "codegen/emit_memory.h"

#include <fmt/core.h>
#include <llvm/Analysis/VectorUtils.h>

#include <cstdlib>
#include <string>
#include <string_view>

#include "codegen/accessor.h"
#include "codegen/emit_arithmetic.h"
#include "codegen/emit_atomic.h"
#include "codegen/shared_code.h"

namespace lanewise::codegen {
namespace {

using llvm::Value;
using Odds = LaneBuilder::Odds;

/// Where all lanes share one predicate, such as the bounds of a row, one branch on it leaves the
/// access with no mask. `otherwise` is what a skipped access gives.
Parts unmasked_if_uniform(LaneBuilder& b, Place place, const Parts& otherwise,
                          const std::function<Parts(const Place&)>& access) {
  Value* shared = place.lanes() > 1 ? llvm::getSplatValue(place.mask) : nullptr;
  if (shared == nullptr || llvm::isa<llvm::Constant>(shared)) return access(place);
  place.mask = llvm::Constant::getAllOnesValue(place.mask->getType());
  return b.choose(
      b.to_bits(shared), Odds::Likely, [&] { return access(place); }, [&] { return otherwise; });
}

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
  const auto read = [](LaneBuilder& inner, const Place& at, const Parts&) {
    return Accessor(inner, at).read();
  };
  const Parts zeros(place.size,
                    llvm::Constant::getNullValue(b.memory_type(place.dtype, place.lanes())));
  Parts values = unmasked_if_uniform(
      b, place, zeros, [&](const Place& at) { return perform(b, at, "read", {}, read); });
  for (Value*& value : values) value = b.from_memory(value, place.dtype);
  return values;
}

void emit_write(LaneBuilder& b, const Place& place, Parts values) {
  const auto write = [](LaneBuilder& inner, const Place& at, const Parts& rows) {
    Accessor(inner, at).write(rows);
    return Parts{};
  };
  for (Value*& value : values) value = b.to_memory(value, place.dtype);
  unmasked_if_uniform(b, place, {},
                      [&](const Place& at) { return perform(b, at, "write", values, write); });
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
