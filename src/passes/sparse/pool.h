#pragma once

#include "ir/builder.h"
#include "passes/sparse/digits.h"

namespace lanewise::passes::sparse {

/// A pointer node's slots, and the ledger that tracks them.
class Pool {
 public:
  Pool(ir::Builder& builder, ir::Value* ledger, Levels levels)
      : b_(builder), ledger_(ledger), levels_(levels) {}

  /// The levels from the root to the pointer node.
  [[nodiscard]] Levels levels() const { return levels_; }
  /// One more than the highest slot that was ever taken.
  ir::Value* slot_end();
  /// Starts a new epoch, and returns the last. Slots that are taken from now on are younger.
  ir::Value* end_epoch();
  ir::Value* is_taken(ir::Value* slot);
  ir::Value* is_taken_by(ir::Value* slot, ir::Value* epoch);
  /// The cell of each level that a slot was taken for.
  ir::Values cells_of(ir::Value* slot);

  /// Gives the cell a slot, unless it has one or another thread is first. Ends the launch if the
  /// pool is full.
  void fill_entry(ir::Value* entries, const ir::Values& subscripts, ir::ValueSpan cells);
  /// The slot must be zero, and no thread may be taking one meanwhile.
  void give_back(ir::Value* slot);

 private:
  ir::Value* take(ir::ValueSpan cells);
  [[nodiscard]] ir::Values at(ir::Value* slot, int column) const;
  [[nodiscard]] ir::Values counter(int column) const;

  ir::Builder& b_;
  ir::Value* ledger_;
  Levels levels_;
};

}  // namespace lanewise::passes::sparse
