#include "passes/find_reductions.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "ir/rewriter.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// The array, then the subscripts.
Values place_of(const Op& atomic) { return {atomic.operands.begin(), atomic.operands.end() - 1}; }

/// Whether updates with different combiners, whose order matters, never meet at one place.
bool updates_commute(const std::vector<const Op*>& atomics) {
  const Opcode first = combiner_of(*atomics.front());
  if (std::ranges::all_of(atomics, [&](const Op* op) { return combiner_of(*op) == first; }))
    return true;
  std::map<std::vector<std::int64_t>, Opcode> combiners;
  for (const Op* op : atomics) {
    std::vector<std::int64_t> place;
    for (const Value* subscript : Access(*op).subscripts()) {
      const std::optional<std::int64_t> index = subscript->constant_int();
      if (!index || op->attributes.bounds == Bounds::Clamp) return false;
      place.push_back(*index);
    }
    if (combiners.try_emplace(place, combiner_of(*op)).first->second != combiner_of(*op))
      return false;
  }
  return true;
}

DType total_type(Opcode combiner, DType dtype) {
  if (is_float(dtype) && combiner == Opcode::Add) return DType::F64;
  return is_half(dtype) ? DType::F32 : dtype;
}

class ReductionFinder : public Rewriter {
 public:
  ReductionFinder(const Function& source, Builder& builder, const Context& context)
      : Rewriter(source, builder), context_(context), uses_(count_uses(source)) {}

 private:
  void rewrite(const Op& op) override {
    if (op.code == Opcode::Parallel) return rewrite_loop(op);
    const auto found = totals_.find(&op);
    if (found == totals_.end()) return Rewriter::rewrite(op);
    Expr value = expr(op.operands.back());
    if (is_half(value->dtype())) value = value.cast(DType::F32);
    if (op.attributes.combiner == Opcode::Sub) value = -value;
    b.create(Opcode::Reduce, {found->second, value}, {},
             {.combiner = combiner_of(op), .fast = op.attributes.fast});
  }

  [[nodiscard]] bool is_reducible(const SharedAccesses& group) const {
    const auto is_blind_update = [&](const Op* op) {
      return op->code == Opcode::Atomic && uses_[op->result()->id] == 0;
    };
    return !group.is_tangled && std::ranges::all_of(group.ops, is_blind_update) &&
           updates_commute(group.ops);
  }

  void rewrite_loop(const Op& loop) {
    std::map<Values, Value*> total_by_place;
    std::vector<const Op*> leaders;
    for (const SharedAccesses& group : shared_accesses(loop, context_)) {
      if (!is_reducible(group) || are_disjoint_across_iterations(group.ops, loop)) continue;
      for (const Op* atomic : group.ops) {
        if (totals_.contains(atomic) || !are_invariant(Access(*atomic).subscripts(), loop))
          continue;
        Value*& total = total_by_place[place_of(*atomic)];
        if (total == nullptr) {
          total = b.slot(total_type(combiner_of(*atomic), atomic->result()->dtype()), "total");
          b.store(total, {}, b.constant(identity_of(combiner_of(*atomic), total->dtype())));
          leaders.push_back(atomic);
        }
        totals_[atomic] = total;
      }
    }
    copy(loop);
    for (const Op* atomic : leaders) apply_total(*atomic);
  }

  /// A total that is still the identity is skipped: its atomics may never have run, and their
  /// index may be out of bounds.
  void apply_total(const Op& atomic) {
    const Access access(atomic);
    const Expr total(b, b.load(totals_[&atomic]));
    const Expr identity(b, b.constant(identity_of(combiner_of(atomic), total->dtype())));
    const DType bits = unsigned_of(total->dtype());
    Value* has_changed = unequal(total.bitcast(bits), identity.bitcast(bits));
    b.site = atomic.site;
    b.bounds = atomic.attributes.bounds;
    Region* then = b.region([&] {
      b.atomic(combiner_of(atomic), map(access.array), map(access.subscripts()),
               total.cast(access.value->dtype()));
    });
    b.if_(has_changed, then, b.new_region());
  }

  const Context& context_;
  std::vector<int> uses_;
  std::unordered_map<const Op*, Value*> totals_;
};

}  // namespace

void find_reductions(Function& function, const Context& context) {
  if (contains(function.body(), Opcode::Atomic)) rewrite_with<ReductionFinder>(function, context);
}

}  // namespace lanewise::passes
