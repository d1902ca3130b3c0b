#include "passes/demote_atomics.h"

#include <unordered_set>

#include "ir/rewriter.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {

using namespace ir;

void demote_atomics(Function& function, const Context& context) {
  if (!contains(function.body(), Opcode::Atomic)) return;
  std::unordered_set<const Op*> contended;
  for (const Op* loop : parallel_loops(function)) {
    for (SharedAccesses& group : shared_accesses(*loop, context)) {
      std::erase_if(group.ops, [](const Op* op) { return op->code == Opcode::Load; });
      if (!group.is_tangled && are_disjoint_across_iterations(group.ops, *loop)) continue;
      contended.insert(group.ops.begin(), group.ops.end());
    }
  }
  rewrite_ops(function, [&](Rewriter& r, const Op& op) {
    if (op.code != Opcode::Atomic || contended.contains(&op)) return void(r.copy(op));
    const Access access(op);
    Value* array = r.map(access.array);
    const Values subscripts = r.map(access.subscripts());
    Value* old = r.b.load(array, subscripts);
    r.b.store(array, subscripts, r.b.apply(op.attributes.combiner, {old, r.map(access.value)}));
    r.replace(op.result(), old);
  });
}

}  // namespace lanewise::passes
