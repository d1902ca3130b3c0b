// A ledger has a row for each slot. Slot 0 is never taken, so its row holds the pool's counters.
#include "passes/sparse/pool.h"

#include <array>

#include "ir/expr.h"
#include "passes/sparse/nodes.h"

namespace lanewise::passes::sparse {
namespace {

using namespace ir;

// Columns. A row's cells follow these, one for each level.
constexpr int kBirth = 0;      ///< One more than the epoch in which it was taken; 0 if it is free.
constexpr int kFreeStack = 1;  ///< Rows 1 to `kFreeCount` each name a free slot.
constexpr int kFirstCell = 2;

// Counters.
constexpr int kEpoch = 0;
constexpr int kFreeCount = 1;
constexpr int kHighest = 2;

/// In an entry while one thread finds it a slot.
constexpr int kLocked = -1;

}  // namespace

Values Pool::at(Value* slot, int column) const { return {slot, b_.integer(DType::I32, column)}; }

Values Pool::counter(int column) const { return at(b_.zero(DType::I32), column); }

Value* Pool::slot_end() {
  return Expr(b_, b_.load(ledger_, counter(kHighest))).cast(DType::I32) + 1;
}

Value* Pool::end_epoch() {
  return b_.atomic(Opcode::Add, ledger_, counter(kEpoch), b_.integer(DType::I64, 1));
}

Value* Pool::is_taken(Value* slot) { return Expr(b_, b_.load(ledger_, at(slot, kBirth))) > 0; }

Value* Pool::is_taken_by(Value* slot, Value* epoch) {
  const Expr birth(b_, b_.load(ledger_, at(slot, kBirth)));
  return (birth > 0) & (birth - 1 <= epoch);
}

Values Pool::cells_of(Value* slot) {
  Values cells;
  for (int k = 0; k < std::ssize(levels_); ++k) {
    cells.push_back(b_.cast(b_.load(ledger_, at(slot, kFirstCell + k)), DType::I32));
  }
  return cells;
}

/// Gives 0 if the pool is full.
Value* Pool::take(ValueSpan cells) {
  Value* one = b_.integer(DType::I64, 1);
  const Expr top(b_, b_.atomic(Opcode::Sub, ledger_, counter(kFreeCount), one));
  Region* recycled =
      b_.region([&] { b_.yield({b_.load(ledger_, at(top.cast(DType::I32), kFreeStack))}); });
  Region* fresh = b_.region([&] {
    b_.atomic(Opcode::Max, ledger_, counter(kFreeCount), b_.zero(DType::I64));
    const Expr next = Expr(b_, b_.atomic(Opcode::Add, ledger_, counter(kHighest), one)) + 1;
    const Expr last = next.like(ledger_->type.array().axes[0].extent - 1);
    when(b_, next > last, [&] { b_.atomic(Opcode::Min, ledger_, counter(kHighest), last); });
    b_.yield({select(next > last, 0, next)});
  });
  const Expr slot = Expr(b_, b_.if_(top > 0, recycled, fresh)->result()).cast(DType::I32);
  when(b_, slot > 0, [&] {
    for (int k = 0; k < std::ssize(levels_); ++k) {
      b_.store(ledger_, at(slot, kFirstCell + k), b_.cast(cells[k], DType::I64));
    }
    b_.store(ledger_, at(slot, kBirth), Expr(b_, b_.load(ledger_, counter(kEpoch))) + 1);
  });
  return slot;
}

/// Whoever takes the lock lets go of it within the same turn of the loop, so lanes and warps that
/// move in step cannot wait on each other for ever.
void Pool::fill_entry(Value* entries, const Values& subscripts, ValueSpan cells) {
  const auto swap = [&](Opcode code, Value* value) {
    const Values operands = concat(concat({entries}, subscripts), {&value, 1});
    return Expr(b_, b_.value(code, operands, DType::I32, {.bounds = b_.bounds}));
  };
  Value* locked = b_.integer(DType::I32, kLocked);
  const std::array entry{Type(DType::I32)};
  Region* is_busy = b_.region(entry, [&](ValueSpan seen) { return Values{Expr(b_, seen[0]) < 0}; });
  Region* attempt = b_.region(entry, [&](ValueSpan) {
    const Expr old = swap(Opcode::Cas, b_.make(Shape::vector(2), {b_.zero(DType::I32), locked}));
    Region* publish = b_.region([&] {
      Value* slot = take(cells);
      swap(Opcode::Exchange, slot);
      b_.yield({slot});
    });
    return b_.if_(equal(old, 0), publish, b_.region([&] { b_.yield({old}); }))->results;
  });
  Op* loop = b_.while_({locked}, is_busy, attempt);
  loop->attributes.rare = true;
  b_.check(Expr(b_, loop->result()) > 0,
           "no memory is left to activate a cell of a sparse node (a deactivated cell's memory is "
           "free again only once the kernel's outermost loop has ended)");
}

void Pool::give_back(Value* slot) {
  b_.store(ledger_, at(slot, kBirth), b_.zero(DType::I64));
  const Expr below(b_,
                   b_.atomic(Opcode::Add, ledger_, counter(kFreeCount), b_.integer(DType::I64, 1)));
  b_.store(ledger_, at(below.cast(DType::I32) + 1, kFreeStack), b_.cast(slot, DType::I64));
}

}  // namespace lanewise::passes::sparse
