#include "passes/recognize_updates.h"

#include <algorithm>
#include <unordered_map>

#include "ir/rewriter.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// How far down `s + a + b + ...` the search for `s` goes.
constexpr int kMaxDepth = 16;

Opcode family_of(Opcode code) { return code == Opcode::Sub ? Opcode::Add : code; }

bool may_coincide(const Op& a, const Op& b) {
  const ValueSpan x = Access(a).subscripts();
  const ValueSpan y = Access(b).subscripts();
  for (std::size_t k = 0; k < std::min(x.size(), y.size()); ++k) {
    if (x[k]->constant() && y[k]->constant() && x[k]->constant_int() != y[k]->constant_int())
      return false;
  }
  return true;
}

class UpdateFinder {
 public:
  UpdateFinder(const Function& function, const Context& context) : uses_(count_uses(function)) {
    for (const Op* loop : parallel_loops(function)) {
      for (const SharedAccesses& group : shared_accesses(*loop, context)) {
        for (std::size_t k = 0; k < group.ops.size() && !group.is_tangled; ++k) {
          match(std::span(group.ops).first(k + 1), *loop);
        }
      }
    }
  }

  /// For the load and the store of each update.
  std::unordered_map<const Op*, Opcode> combiners;

 private:
  /// The load from the place that `store` writes, if `value` only combines it with other things.
  const Op* find_load(const Value* value, Opcode family, const Op& store, int depth) const {
    const Op* op = value->def;
    if (op == nullptr || op->parent != store.parent || uses_[value->id] != 1) return nullptr;
    if (op->code == Opcode::Load) {
      const bool is_same = std::ranges::equal(
          op->operands, ValueSpan(store.operands).first(store.operands.size() - 1));
      return is_same ? op : nullptr;
    }
    if (family_of(op->code) != family || depth == kMaxDepth) return nullptr;
    const Op* load = find_load(op->operands[0], family, store, depth + 1);
    if (load != nullptr || op->code == Opcode::Sub) return load;
    return find_load(op->operands[1], family, store, depth + 1);
  }

  /// Looks at the last of `accesses`, which are those to one array so far.
  void match(std::span<const Op* const> accesses, const Op& loop) {
    const Op& store = *accesses.back();
    if (store.code != Opcode::Store) return;
    const Access access(store);
    const Op* top = access.value->def;
    if (top == nullptr || !is_combiner(top->code) || !are_invariant(access.subscripts(), loop))
      return;
    const Op* load = find_load(access.value, family_of(top->code), store, 0);
    if (load == nullptr) return;
    for (auto between = accesses.rbegin() + 1; *between != load; ++between) {
      if ((*between)->code != Opcode::Load && may_coincide(**between, store)) return;
    }
    combiners[load] = combiners[&store] = family_of(top->code);
  }

  std::vector<int> uses_;
};

}  // namespace

void recognize_updates(Function& function, const Context& context) {
  const UpdateFinder finder(function, context);
  if (finder.combiners.empty()) return;
  rewrite_ops(function, [&](Rewriter& r, const Op& op) {
    const auto found = finder.combiners.find(&op);
    if (found == finder.combiners.end()) return void(r.copy(op));
    // With the identity in place of the load, the stored value is just the contribution.
    const Access access(op);
    if (op.code == Opcode::Load) {
      r.replace(op.result(), r.b.constant(identity_of(found->second, op.result()->dtype())));
    } else {
      r.b.atomic(found->second, r.map(access.array), r.map(access.subscripts()),
                 r.map(access.value));
    }
  });
}

}  // namespace lanewise::passes
