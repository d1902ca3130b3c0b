#include "passes/loops/nests.h"

#include <array>
#include <set>
#include <utility>

#include "ir/search.h"
#include "passes/hoist_invariants.h"
#include "passes/loops/subscripts.h"
#include "passes/promote_slots.h"
#include "passes/scalarize.h"
#include "passes/simplify/simplify.h"

namespace lanewise::passes {

using namespace ir;

namespace {

bool may_raise(const Op& op) {
  return op.code == Opcode::Check || (is_access(op.code) && op.attributes.bounds == Bounds::Raise);
}

}  // namespace

bool is_automatic(const Op& op) { return op.code == Opcode::For && op.attributes.automatic; }

bool has_automatic_loop(const Function& function) { return any_op(function.body(), is_automatic); }

int count_exception_classes(const Op& loop) {
  std::set<std::pair<std::int64_t, Site>> classes;
  walk_inside(loop, [&](const Op& op) {
    if (!may_raise(op)) return;
    const std::int64_t number = op.code == Opcode::Check ? op.attributes.immediate : -1;
    classes.emplace(number, number == 0 ? op.site : kNoSite);
  });
  return static_cast<int>(classes.size());
}

bool has_ordered_effect(const Op& loop) {
  return any_op_inside(loop, [&](const Op& op) {
    const bool only_computes = op.code == Opcode::Call && op.attributes.lanes != 1;
    return synchronizes(op.code) ||
           (effect_of(op.code) == Effect::Observable && op.code != Opcode::Check && !only_computes);
  });
}

std::vector<const Op*> certain_accesses(const Op& loop) {
  std::vector<const Op*> accesses;
  for (const Op* op : loop.regions[0]->ops) {
    if (may_raise(*op) || count_exception_classes(*op) != 0) break;
    if (is_load_or_store(*op) && op->attributes.bounds == Bounds::Unchecked) accesses.push_back(op);
  }
  return accesses;
}

Values if_it_runs(Rewriter& r, const Op& loop, const std::function<Values()>& fill) {
  Builder& b = r.b;
  Value* runs = r.expr(loop.operands[0]) < r.map(loop.operands[1]);
  Region* then = b.region([&] { b.yield(fill()); });
  return b.if_(runs, then, b.region([&] { b.yield(b.zeros_like(then->yields)); }))->results;
}

void serialize_loop(Rewriter& r, const Op& loop, std::size_t axis) {
  const Region& old = *loop.regions[0];
  if (axis == old.arguments.size()) return void(r.splice(old));
  Region* body = r.b.region(std::array{old.arguments[axis]->type}, [&](ValueSpan index) {
    r.replace(old.arguments[axis], index[0]);
    serialize_loop(r, loop, axis + 1);
    return Values{};
  });
  r.b.for_(r.map(loop.operands[2 * axis]), r.map(loop.operands[(2 * axis) + 1]), {}, body);
}

void tidy(Function& function, const Context& context) {
  scalarize(function);
  promote_slots(function);
  hoist_invariants(function, context);
  simplify(function, context);
}

}  // namespace lanewise::passes
