#include "passes/demote_atomics.h"

#include <unordered_set>

#include "ir/arrays.h"
#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// Stores what an atomic op makes of `old`.
void store_outcome(Rewriter& r, const Op& op, Value* old) {
  const Access access(op);
  Value* value = r.map(access.value);
  if (op.code == Opcode::Atomic) value = r.b.apply(op.attributes.combiner, {old, value});
  if (op.code == Opcode::Cas) {
    Value* matches = r.b.apply(Opcode::Eq, {old, r.b.extract(value, 0)});
    value = r.b.select(matches, r.b.extract(value, 1), old);
  }
  r.b.store(r.map(access.array), r.map(access.subscripts()), value);
}

/// Python, or another launch, may be on the other side of an array that a kernel synchronises on.
bool is_candidate(const Op& op) {
  return op.code == Opcode::Atomic || (synchronizes(op.code) && is_local(op.operands[0]));
}

}  // namespace

void demote_atomics(Function& function, const Context& context) {
  if (!any_op(function.body(), is_candidate)) return;
  std::unordered_set<const Op*> contended;
  for (const Op* loop : parallel_loops(function)) {
    for (SharedAccesses& group : shared_accesses(*loop, context)) {
      std::erase_if(group.ops, [](const Op* op) { return op->code == Opcode::Load; });
      if (!group.is_tangled && are_disjoint_across_iterations(group.ops, *loop)) continue;
      contended.insert(group.ops.begin(), group.ops.end());
    }
  }
  rewrite_ops(function, [&](Rewriter& r, const Op& op) {
    if (!is_candidate(op) || contended.contains(&op)) return void(r.copy(op));
    const Access access(op);
    if (context.is_callee && !is_local(access.array)) return void(r.copy(op));
    Value* old = r.b.load(r.map(access.array), r.map(access.subscripts()));
    if (access.value != nullptr) store_outcome(r, op, old);
    r.replace(op.result(), old);
  });
}

}  // namespace lanewise::passes
