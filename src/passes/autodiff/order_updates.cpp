#include "passes/autodiff/order_updates.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

#include "ir/arrays.h"
#include "passes/analysis/hazards.h"
#include "passes/analysis/loops.h"
#include "passes/autodiff/forms.h"
#include "passes/loops/nests.h"

namespace lanewise::passes::autodiff {
namespace {

using namespace ir;
using Accesses = std::vector<const Op*>;

bool is_extreme(const Op& op) {
  return is_update(op) && !is_sum(op) && op.attributes.combiner != Opcode::Mul &&
         is_float(op.operands[0]->dtype());
}

/// The kernel that left an extreme may have fused its arithmetic otherwise than its gradient does.
double slack_of(DType dtype) { return dtype == DType::F64 ? 0x1p-46 : 0x1p-19; }

/// By the root of each array that the loop's iterations share.
std::map<const Value*, Accesses> accesses_in(const Op& loop) {
  std::map<const Value*, Accesses> groups;
  walk_inside(loop, [&](const Op& op) {
    if (!is_access(op.code) && op.code != Opcode::Reduce) return;
    const Value* root = root_of(op.operands[0]);
    if (!is_defined_inside(*root, loop)) groups[root].push_back(&op);
  });
  return groups;
}

bool are_disjoint(const Accesses& group, const Op& loop) {
  const auto names_one_array = [&](const Op* op) {
    return op->operands[0] == group[0]->operands[0];
  };
  return std::ranges::all_of(group, names_one_array) && are_disjoint_across_iterations(group, loop);
}

/// Whether all that the loop does with an array is to seek its least, or its greatest, values.
bool only_seeks_extreme(const Accesses& group) {
  return std::ranges::all_of(group, [&](const Op* op) {
    return is_extreme(*op) && op->attributes.combiner == group[0]->attributes.combiner;
  });
}

class Orderer : public Rewriter {
 public:
  Orderer(const Function& source, Builder& builder, const Request& request)
      : Rewriter(source, builder), source_(source), request_(request), uses_(count_uses(source)) {
    for (const Op* loop : parallel_loops(source)) survey(*loop);
  }

 private:
  [[nodiscard]] bool may_be_active(const Value* root) const {
    const Values& parameters = source_.parameters();
    const auto position = std::ranges::find(parameters, root) - parameters.begin();
    return is_float(root->dtype()) && (position >= std::ssize(request_.companions) ||
                                       request_.companions[position].has_value());
  }

  [[nodiscard]] bool is_blind(const Op& op) const {
    return is_update(op) && (op.results.empty() || uses_[op.result()->id] == 0);
  }

  [[nodiscard]] bool can_route(const Accesses& group) const {
    return request_.mode == Mode::Reverse && only_seeks_extreme(group) &&
           std::ranges::all_of(group, [&](const Op* op) { return is_blind(*op); });
  }

  [[nodiscard]] bool needs_order(const Value* root, const Accesses& group, const Op& loop) const {
    const auto all = [&](const auto& test) { return std::ranges::all_of(group, test); };
    if (all([](const Op* op) { return op->code == Opcode::Load; }) || are_disjoint(group, loop) ||
        can_route(group)) {
      return false;
    }
    const bool only_sums = all([](const Op* op) { return !is_update(*op) || is_sum(*op); });
    if (!only_sums && may_be_active(root)) return true;
    return request_.in_order && !loop.attributes.independent &&
           !all([&](const Op* op) { return is_blind(*op); });
  }

  void survey(const Op& loop) {
    const std::map<const Value*, Accesses> groups = accesses_in(loop);
    const auto is_ordered = [&](const auto& group) {
      return needs_order(group.first, group.second, loop);
    };
    // The adjoints of several matrix products could meet, and no library adds atomically.
    const bool is_serial = find_race(loop, {}) || contains(*loop.regions[0], Opcode::Matmul) ||
                           std::ranges::any_of(groups, is_ordered);
    if (is_serial && cooperates(loop)) {
      throw Refusal{loop.site, "a loop with barriers whose result depends on the order of threads"};
    }
    if (is_serial) return void(serial_.insert(&loop));
    for (const auto& [root, group] : groups) {
      if (can_route(group) || !are_disjoint(group, loop)) kept_.insert(group.begin(), group.end());
    }
  }

  void rewrite(const Op& op) override {
    if (serial_.contains(&op)) return serialize_loop(*this, op);
    const bool is_plain_sum = op.code == Opcode::Atomic && is_blind(op) && is_sum(op);
    if (!is_update(op) || is_plain_sum || kept_.contains(&op)) return void(copy(op));
    const Access access(op);
    Value* array = map(access.array);
    const Values subscripts = map(access.subscripts());
    Value* old = b.load(array, subscripts);
    Value* value = b.cast(map(access.value), old->dtype());
    b.store(array, subscripts, b.apply(op.attributes.combiner, {old, value}));
    if (!op.results.empty()) replace(op.result(), old);
  }

  const Function& source_;
  const Request& request_;
  std::vector<int> uses_;
  std::unordered_set<const Op*> serial_;
  std::unordered_set<const Op*> kept_;
};

}  // namespace

void order_updates(Function& function, const Request& request) {
  rewrite_with<Orderer>(function, request);
}

void route_extremes(Function& function) {
  rewrite_ops(function, [](Rewriter& r, const Op& op) {
    if (!is_extreme(op)) return void(r.copy(op));
    Builder& b = r.b;
    Values operands = r.map(op.operands);
    const Expr value = Expr(b, operands.back()).cast(operands[0]->dtype());
    operands.back() = b.apply(Opcode::WithDerivative, {value, b.zero(value->type)});
    r.copy(op, operands);
    const Values subscripts = r.map(Access(op).subscripts());
    Value* extreme = b.load(operands[0], subscripts);
    extreme->def->attributes.immediate = kPhantom;
    const Expr slack = abs(Expr(b, extreme)) * slack_of(extreme->dtype());
    if_then(b, equal(value, extreme) | (abs(value - extreme) < slack), [&] {
      b.store(operands[0], subscripts, value);
      b.current_region().ops.back()->attributes.immediate = kPhantom;
    });
  });
}

}  // namespace lanewise::passes::autodiff
