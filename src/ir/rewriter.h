#pragma once

#include <functional>

#include "ir/builder.h"
#include "ir/expr.h"
#include "ir/ir.h"

namespace lanewise::ir {

/// Builds a new function while walking an old one in order. A pass overrides `rewrite` for the ops
/// that it changes, and says with `replace` what stands for their results.
class Rewriter {
 public:
  /// Writes into `builder`'s function, wherever that builder stands.
  Rewriter(const Function& source, Builder& builder);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  Builder& b;  ///< Has the site, fast flag and bounds policy of the op being rewritten.

  /// The new value for an old one.
  Value* map(const Value* old);
  Values map(ValueSpan old);
  Expr expr(const Value* old) { return {b, map(old)}; }
  /// `fresh` takes the old value's name if it has none.
  void replace(const Value* old, Value* fresh);
  void replace(ValueSpan old, ValueSpan fresh);

  /// Rebuilds an op unchanged, rewriting its regions.
  Op* copy(const Op& op);
  /// As `copy`, with these operands.
  Op* copy(const Op& op, Values operands);
  /// A new region with arguments like the old ones, and its rewritten ops.
  Region* copy_region(const Region& region);
  /// Gives `fresh` an argument in place of each of `old`.
  void copy_arguments(ValueSpan old, Region* fresh);
  /// Rewrites a region's ops where the builder stands, and returns what it yields. Its arguments
  /// must have been replaced.
  virtual Values splice(const Region& region);
  /// Readies the builder, then calls `rewrite`.
  void visit(const Op& op);

 protected:
  virtual void rewrite(const Op& op) { copy(op); }

 private:
  Values map_;
};

/// Replaces `function` with what a `Pass`, made from (function, builder, extras...), makes of it.
template <typename Pass, typename... Extras>
void rewrite_with(Function& function, Extras&&... extras) {
  Function result(function.name);
  result.task = function.task;
  Builder builder(result);
  Pass pass(function, builder, std::forward<Extras>(extras)...);
  pass.copy_arguments(function.parameters(), &result.body());
  builder.yield(static_cast<Rewriter&>(pass).splice(function.body()));
  function = std::move(result);
}

/// For a pass with no state: `rewrite` is called for each op, in place of `Rewriter::copy`.
void rewrite_ops(Function& function, const std::function<void(Rewriter&, const Op&)>& rewrite);

Module clone(const Module& module);

}  // namespace lanewise::ir
