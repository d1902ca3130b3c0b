// Rewrites one parallel loop to run a group of iterations at a time.
//
// A uniform value stays a scalar. A linear value stays a scalar too, that of lane 0, and is spread
// over the lanes only where an op needs it so; this is what turns `x[i + 1]` into one wide load.
// Only varying values take whole registers.
//
// Control flow that lanes agree on stays as it is. Elsewhere a mask says which lanes are active,
// and effects happen only in those. A region never runs with no active lane, so its uniform ops
// can run unmasked: some iteration would have run them.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "ir/rewriter.h"
#include "passes/analysis/divergence.h"

namespace lanewise::passes {

class Widener : public ir::Rewriter {
 public:
  Widener(const ir::Function& source, ir::Builder& builder);

  /// Builds all of `source` with lanes. A mask comes ahead of its parameters.
  void widen_function(const ir::Function& source, int count);

 private:
  /// What exists only while a loop with lanes is being rewritten.
  struct Lanes {
    int count;
    Divergence steps;
    ir::Value* mask = nullptr;
    std::unordered_map<const ir::Value*, ir::Value*> accumulators;
  };

  /// The test of a loop that lanes leave at different times.
  struct Continuation {
    const ir::Op* loop;
    ir::Expr holds_for_all;
    ir::Expr lanes;
  };

  void rewrite(const ir::Op& op) override;

  // widener.cpp
  void rewrite_parallel(const ir::Op& loop);
  void rewrite_groups(const ir::Op& loop);
  void widen_call(const ir::Op& op);
  void call_by_turns(const ir::Op& op);
  void widen_test(const ir::Op& op);
  [[nodiscard]] Step step(const ir::Value* old) const { return lanes_->steps[old]; }
  /// The value with all its lanes.
  ir::Expr wide(const ir::Value* old);
  /// Each of `values` as the corresponding one of `models` is held: wide if that is varying.
  ir::Values held_like(ir::ValueSpan values, ir::ValueSpan models);
  ir::Expr iota(ir::DType dtype);
  ir::Expr mask() { return {b, lanes_->mask}; }
  ir::Expr every_lane() { return {b, b.splat(b.boolean(true), lanes_->count)}; }
  ir::Value* any(ir::Value* mask);

  // widen_control.cpp
  void keep_control(const ir::Op& op);
  void mask_if(const ir::Op& op);
  void mask_loop(const ir::Op& op);
  void splice_under(ir::Value* mask, const ir::Region& region);
  ir::Value* advance(ir::Expr active, ir::Expr before, const ir::Value* carried,
                     const ir::Value* next);
  void require(const ir::Value* condition, Continuation& going_on);
  ir::Values still_active(const ir::Op& loop, ir::Value* mask, ir::ValueSpan state);

  // widen_memory.cpp
  void widen_slot(const ir::Op& op);
  void widen_access(const ir::Op& op);
  void widen_own_slot_access(const ir::Op& op);
  void widen_update(const ir::Op& op);
  void widen_swap(const ir::Op& op);
  void widen_reduce(const ir::Op& op);
  ir::Value* lane_slot(ir::DType dtype, int scalars_per_lane);

  std::vector<int> uses_;
  Lanes* lanes_ = nullptr;
};

}  // namespace lanewise::passes
