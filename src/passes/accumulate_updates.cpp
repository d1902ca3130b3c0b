#include "passes/accumulate_updates.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/loops.h"
#include "passes/promote_slots.h"

namespace lanewise::passes {
namespace {

using namespace ir;
using Atomics = std::vector<const Op*>;

/// More would not stay in registers.
constexpr std::size_t kMaxTotals = 16;

bool is_same_element(const Op* a, const Op* b) {
  return a->operands[0] == b->operands[0] &&
         std::ranges::equal(Access(*a).indices, Access(*b).indices);
}

class Accumulator : public Rewriter {
 public:
  Accumulator(const Function& source, Builder& builder, const Context& context, bool& has_changed)
      : Rewriter(source, builder),
        context_(context),
        uses_(count_uses(source)),
        has_changed_(has_changed) {}

 private:
  void rewrite(const Op& op) override {
    const bool is_serial = op.code == Opcode::For || op.code == Opcode::While;
    if (is_serial && enclosing(op, Opcode::Parallel) != nullptr) return rewrite_loop(op);
    const auto found = totals_.find(&op);
    if (found == totals_.end()) return Rewriter::rewrite(op);
    const Expr total(b, b.load(found->second));
    b.store(found->second, {}, total.apply(op.attributes.combiner, map(op.operands.back())));
  }

  [[nodiscard]] bool is_blind_update(const Op& op) const {
    return op.code == Opcode::Atomic && uses_[op.result()->id] == 0;
  }

  /// Whether something could notice that an update came late.
  [[nodiscard]] bool is_watched(const Op& loop) const {
    return any_op_inside(loop, [&](const Op& op) {
      return synchronizes(op.code) || effect_of(op.code) == Effect::Observable ||
             op.code == Opcode::Parallel || op.attributes.bounds == Bounds::Raise ||
             (op.code == Opcode::Atomic && !is_blind_update(op));
    });
  }

  [[nodiscard]] bool can_total(const Op& atomic, const Op& loop) const {
    const Access access(atomic);
    const DType dtype = access.value->dtype();
    return !totals_.contains(&atomic) && access.value->type.is_scalar() && !is_half(dtype) &&
           dtype != DType::U1 && (atomic.attributes.fast || !is_float(dtype)) &&
           !is_defined_inside(*access.array, loop) && are_invariant(access.subscripts(), loop);
  }

  /// Gives each place a slot ahead of the loop, and returns the first atomic of each.
  Atomics start_totals(const Op& loop) {
    std::map<std::pair<Values, Bounds>, Value*> total_by_place;
    Atomics leaders;
    for (const SharedAccesses& group : shared_accesses(loop, context_)) {
      const auto commutes = [&](const Op* op) {
        return is_blind_update(*op) && combiner_of(*op) == combiner_of(*group.ops.front());
      };
      if (group.is_tangled || !std::ranges::all_of(group.ops, commutes)) continue;
      for (const Op* atomic : group.ops) {
        if (!can_total(*atomic, loop) || leaders.size() == kMaxTotals) continue;
        const Values place(atomic->operands.begin(), atomic->operands.end() - 1);
        Value*& total = total_by_place[{place, atomic->attributes.bounds}];
        if (total == nullptr) {
          total = b.slot(atomic->result()->dtype(), "total");
          b.store(total, {}, identity_for(*atomic));
          leaders.push_back(atomic);
        }
        totals_[atomic] = total;
      }
    }
    return leaders;
  }

  Expr identity_for(const Op& atomic) {
    return {b, b.constant(identity_of(combiner_of(atomic), atomic.result()->dtype()))};
  }

  /// Totals that are all still the identity are skipped: their atomics may never have run, and
  /// their index may be out of bounds. An element's components stay together, to be joined later.
  void apply_totals(std::span<const Op* const> atomics) {
    Expr has_changed(b, b.boolean(false));
    for (const Op* atomic : atomics) {
      const DType bits = unsigned_of(atomic->result()->dtype());
      const Expr total(b, b.load(totals_[atomic]));
      has_changed = has_changed | unequal(total.bitcast(bits), identity_for(*atomic).bitcast(bits));
    }
    Region* then = b.region([&] {
      for (const Op* atomic : atomics) {
        const Access access(*atomic);
        b.site = atomic->site;
        b.bounds = atomic->attributes.bounds;
        b.fast = atomic->attributes.fast;
        b.atomic(combiner_of(*atomic), map(access.array), map(access.subscripts()),
                 b.load(totals_[atomic]));
      }
    });
    b.if_(has_changed, then, b.new_region());
  }

  void rewrite_loop(const Op& loop) {
    const bool updates =
        any_op_inside(loop, [](const Op& op) { return op.code == Opcode::Atomic; });
    const Atomics leaders = updates && !is_watched(loop) ? start_totals(loop) : Atomics{};
    has_changed_ = has_changed_ || !leaders.empty();
    copy(loop);
    for (auto first = leaders.begin(); first != leaders.end();) {
      const auto has_fixed_path = [](const Op* op) {
        return std::ranges::all_of(Access(*op).path,
                                   [](const Value* v) { return v->constant().has_value(); });
      };
      const auto last = std::find_if_not(first + 1, leaders.end(), [&](const Op* op) {
        return is_same_element(op, *first) && has_fixed_path(op) && has_fixed_path(*first);
      });
      apply_totals({first, last});
      first = last;
    }
  }

  const Context& context_;
  std::vector<int> uses_;
  bool& has_changed_;
  std::unordered_map<const Op*, Value*> totals_;
};

}  // namespace

void accumulate_updates(Function& function, const Context& context) {
  if (!contains(function.body(), Opcode::Atomic)) return;
  bool has_changed = false;
  rewrite_with<Accumulator>(function, context, has_changed);
  if (has_changed) promote_slots(function);
}

}  // namespace lanewise::passes
