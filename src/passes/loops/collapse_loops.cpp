#include "passes/loops/collapse_loops.h"

#include <algorithm>

#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/cost.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// The loop that can join `loop`, which is `outermost` or has joined it; or null.
const Op* next_in_nest(const Op& loop, const Op& outermost) {
  const std::vector<Op*>& ops = loop.regions[0]->ops;
  if (loop.attributes.lanes != 0 || ops.empty()) return nullptr;
  const Op& inner = *ops.back();
  const auto is_light = [](const Op* op) {
    return effect_of(op->code) == Effect::Pure && arithmetic_cost(*op) <= kCheap;
  };
  const bool joins = inner.code == Opcode::Parallel && inner.attributes == loop.attributes &&
                     inner.operands[0]->type == loop.operands[0]->type &&
                     are_invariant(inner.operands, outermost) &&
                     std::all_of(ops.begin(), ops.end() - 1, is_light);
  return joins ? &inner : nullptr;
}

bool starts_nest(const Op& op) {
  return op.code == Opcode::Parallel && next_in_nest(op, op) != nullptr;
}

}  // namespace

void collapse_loops(Function& function) {
  if (!any_op(function.body(), starts_nest)) return;
  rewrite_ops(function, [](Rewriter& r, const Op& outermost) {
    if (!starts_nest(outermost)) return void(r.copy(outermost));
    Values box;
    Region* body = r.b.new_region();
    for (const Op* loop = &outermost; loop != nullptr;) {
      const Builder::Inside inside(r.b, body);
      const Op* next = next_in_nest(*loop, outermost);
      box = concat(box, r.map(loop->operands));
      r.copy_arguments(loop->regions[0]->arguments, body);
      for (const Op* op : loop->regions[0]->ops) {
        if (op != next) r.visit(*op);
      }
      loop = next;
    }
    r.b.parallel(box, body, outermost.attributes);
  });
}

}  // namespace lanewise::passes
