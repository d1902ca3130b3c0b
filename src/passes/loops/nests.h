// What the passes that reshape loops have in common.
#pragma once

#include <functional>
#include <vector>

#include "ir/rewriter.h"
#include "passes/analysis/dependence.h"
#include "passes/context.h"

namespace lanewise::passes {

bool is_automatic(const ir::Op& op);
bool has_automatic_loop(const ir::Function& function);

/// How many classes of exception the ops under `loop` may raise. With one, their order is no
/// matter.
int count_exception_classes(const ir::Op& loop);

/// Whether the loop prints, calls, or does something else whose order dependences do not show.
bool has_ordered_effect(const ir::Op& loop);

/// The unchecked loads and stores that a `for` makes in every iteration, ahead of any
/// check. If the loop runs at all, their first iteration's subscripts are in range.
std::vector<const ir::Op*> certain_accesses(const ir::Op& loop);

/// Builds what `fill` does under the condition that a `for` has an iteration. Its values are zero
/// otherwise.
ir::Values if_it_runs(ir::Rewriter& r, const ir::Op& loop, const std::function<ir::Values()>& fill);

/// Builds a `for` for each axis of a parallel loop, from `axis` on, around its body.
void serialize_loop(ir::Rewriter& r, const ir::Op& loop, std::size_t axis = 0);

/// Restores what the next of these passes expects: slots promoted, equal values merged, and
/// invariants hoisted.
void tidy(ir::Function& function, const Context& context);

/// A pass that tests dependences. A kernel may have many loops and gain nothing, so it is tidied
/// only if one has changed.
class LoopRewriter : public ir::Rewriter {
 public:
  LoopRewriter(const ir::Function& source, ir::Builder& builder, Context& context,
               bool& has_changed)
      : Rewriter(source, builder),
        context_(context),
        dependences_(source, context),
        has_changed_(has_changed) {}

  template <typename Pass>
  static void run(ir::Function& function, Context& context) {
    bool has_changed = false;
    ir::rewrite_with<Pass>(function, context, has_changed);
    if (has_changed) tidy(function, context);
  }

 protected:
  Context& context_;
  const Dependences dependences_;
  bool& has_changed_;
};

}  // namespace lanewise::passes
