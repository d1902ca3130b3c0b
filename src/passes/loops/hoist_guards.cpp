#include "passes/loops/hoist_guards.h"

#include <algorithm>
#include <cstdlib>
#include <unordered_set>

#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// In a larger body, guards take too little of the time to pay for a second copy.
constexpr int kMaxOps = 60;
/// A shorter loop would not earn the test ahead of it.
constexpr std::int64_t kMinTrips = 8;

/// Whether it is the loop's index, plus or minus an invariant.
bool steps_along(const Value* subscript, const Op& loop) {
  const Value* index = loop.regions[0]->arguments[0];
  const Op* op = subscript->def;
  if (op == nullptr) return subscript == index;
  const auto shifts = [&](int k) {
    return op->operands[k] == index && !is_defined_inside(*op->operands[1 - k], loop);
  };
  return (op->code == Opcode::Add && (shifts(0) || shifts(1))) ||
         (op->code == Opcode::Sub && shifts(0));
}

bool is_predictable(const Op& op, const Op& loop) {
  const Bounds policy = op.attributes.bounds;
  if (!is_access(op.code) || (policy != Bounds::Guard && policy != Bounds::Raise)) return false;
  const Access access(op);
  if (access.indices.empty() || is_defined_inside(*access.array, loop) ||
      !are_invariant(access.path, loop))
    return false;
  // Within such an axis, a subscript of 32 bits cannot wrap.
  const auto is_modest = [](const Axis& axis) {
    return axis.extent < kHugeSpan && std::abs(axis.origin) < kHugeSpan;
  };
  const auto is_regular = [&](const Value* subscript) {
    const bool is_wide = subscript->dtype() == DType::I32 || subscript->dtype() == DType::I64;
    return is_wide && (!is_defined_inside(*subscript, loop) || steps_along(subscript, loop));
  };
  return std::ranges::all_of(access.array->type.array().axes, is_modest) &&
         std::ranges::all_of(access.subscripts(), is_regular);
}

std::vector<const Op*> predictable_accesses(const Op& loop) {
  if (loop.code != Opcode::For || constant_trips(loop).value_or(kMinTrips) < kMinTrips) return {};
  const Op* outer = enclosing(loop, Opcode::Parallel);
  if (outer != nullptr && outer->attributes.lanes > 1) return {};
  std::vector<const Op*> accesses;
  int size = 0;
  walk_inside(loop, [&](const Op& op) {
    size += is_loop(op.code) ? kMaxOps : 1;
    if (size < kMaxOps && is_predictable(op, loop)) accesses.push_back(&op);
  });
  return size < kMaxOps ? accesses : std::vector<const Op*>{};
}

class GuardHoister : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void rewrite(const Op& op) override {
    const std::vector<const Op*> accesses = predictable_accesses(op);
    if (!accesses.empty()) return rewrite_loop(op, accesses);
    Op* fresh = copy(op);
    if (proved_.contains(&op)) fresh->attributes.bounds = Bounds::Unchecked;
  }

  Expr stays_inside(const Op& op, const Op& loop) {
    const Access access(op);
    const auto wide = [&](const Value* value) { return expr(value).cast(DType::U64); };
    const Expr trips = wide(loop.operands[1]) - wide(loop.operands[0]);
    Expr holds(b, b.boolean(true));
    for (int axis = 0; const Value* subscript : access.subscripts()) {
      const bool moves = is_defined_inside(*subscript, loop);
      if (moves && subscript->def != nullptr) visit(*subscript->def);
      const Expr first = wide(subscript) - access.array->type.array().axis(axis).origin;
      const Expr extent = Expr(b, b.extent(map(access.array), axis++)).cast(DType::U64);
      holds = holds & (first < extent);
      if (moves) holds = holds & (trips <= extent - first);
    }
    return holds;
  }

  void rewrite_loop(const Op& loop, const std::vector<const Op*>& accesses) {
    replace(loop.regions[0]->arguments[0], map(loop.operands[0]));
    Expr holds(b, b.boolean(true));
    for (const Op* op : accesses) holds = holds & stays_inside(*op, loop);
    const auto version = [&] { return b.region([&] { b.yield(copy(loop)->results); }); };
    Region* guarded = version();
    proved_ = {accesses.begin(), accesses.end()};
    const Op* branch = b.if_(holds, version(), guarded);
    proved_.clear();
    replace(loop.results, branch->results);
  }

  std::unordered_set<const Op*> proved_;
};

}  // namespace

void hoist_guards(Function& function, const Context& context) {
  if (context.is_large || context.huge) return;
  const auto gains = [](const Op& op) { return !predictable_accesses(op).empty(); };
  if (any_op(function.body(), gains)) rewrite_with<GuardHoister>(function);
}

}  // namespace lanewise::passes
