#include "passes/loops/trim_loops.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/rewriter.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// Conditions share their operands, so following them without a limit could take for ever.
constexpr int kMaxDepth = 4;

/// A comparison of a loop's index with an invariant.
struct Test {
  const Value* outcome;
  const Value* limit;
  bool ends;           ///< It holds up to the limit, not from it.
  bool is_past_limit;  ///< The first index that goes the other way is the limit's successor.
};

bool counts(const Op& op) {
  return op.code == Opcode::For || (op.code == Opcode::Parallel && op.operands.size() == 2);
}

std::optional<Test> as_test(const Op& op, const Op& loop) {
  using enum Opcode;
  if (op.code != Lt && op.code != Le && op.code != Gt && op.code != Ge) return std::nullopt;
  const Value* index = loop.regions[0]->arguments[0];
  const bool leads = op.operands[0] == index;
  const Value* limit = op.operands[leads ? 1 : 0];
  if ((!leads && op.operands[1] != index) || is_defined_inside(*limit, loop)) return std::nullopt;
  const bool ends = (op.code == Lt || op.code == Le) == leads;
  return Test{op.result(), limit, ends, ends == (op.code == Le || op.code == Ge)};
}

bool implies(const Value* condition, const Value* outcome, int depth = 0) {
  const Op* both = depth < kMaxDepth ? condition->defined_by(Opcode::And) : nullptr;
  return condition == outcome ||
         (both != nullptr && (implies(both->operands[0], outcome, depth + 1) ||
                              implies(both->operands[1], outcome, depth + 1)));
}

bool has_effect(const Op& op) {
  const Effect effect = effect_of(op.code);
  if (op.code != Opcode::If && op.code != Opcode::For)
    return effect != Effect::Pure && effect != Effect::Reads;
  return std::ranges::any_of(op.regions, [](const Region* region) {
    return std::ranges::any_of(region->ops, [](const Op* nested) { return has_effect(*nested); });
  });
}

/// What `value` is where a test has failed.
const Value* on_failure(const Value* value, const Test& test) {
  const Op* op = value->def;
  const bool chooses = op != nullptr && (op->code == Opcode::If || op->code == Opcode::Select);
  if (!chooses || !implies(op->operands[0], test.outcome)) return value;
  if (op->code == Opcode::Select) return op->operands[2];
  return op->regions[1]->yields[std::ranges::find(op->results, value) - op->results.begin()];
}

struct Plan {
  std::vector<Test> tests;
  /// These open the body and are alike in every iteration, so they can run once, ahead of it.
  std::vector<const Op*> guards;
};

Plan plan_for(const Op& loop) {
  const Region& body = *loop.regions[0];
  Plan plan;
  for (const Op* op : body.ops) {
    if (const std::optional<Test> test = as_test(*op, loop)) plan.tests.push_back(*test);
  }
  bool has_worked = false;
  for (const Op* op : body.ops) {
    if (plan.tests.empty() || !has_effect(*op)) continue;
    if (!has_worked && op->code == Opcode::Guard && are_invariant(op->operands, loop)) {
      plan.guards.push_back(op);
      continue;
    }
    has_worked = true;
    const bool is_optional = op->code == Opcode::If && op->regions[1]->ops.empty();
    std::erase_if(plan.tests, [&](const Test& test) {
      return !is_optional || !implies(op->operands[0], test.outcome);
    });
  }
  for (std::size_t k = 0; k < body.yields.size(); ++k) {
    std::erase_if(plan.tests, [&](const Test& test) {
      return on_failure(body.yields[k], test) != body.arguments[1 + k];
    });
  }
  return plan;
}

bool repeats_end(const Op& op) {
  if (op.code != Opcode::Lt || op.operands[0]->def != nullptr) return false;
  const Op* loop = op.operands[0]->region->parent;
  return loop != nullptr && counts(*loop) && op.operands[0] == loop->regions[0]->arguments[0] &&
         op.operands[1] == loop->operands[1];
}

class Trimmer : public Rewriter {
 public:
  Trimmer(const Function& source, Builder& builder,
          const std::unordered_map<const Op*, Plan>& plans, std::unordered_set<const Op*>& decided)
      : Rewriter(source, builder), plans_(plans), decided_(decided) {}

 private:
  void rewrite(const Op& op) override {
    if (const auto found = plans_.find(&op); found != plans_.end()) return trim(op, found->second);
    if (!decided_.contains(&op)) return void(copy(op));
    if (op.code != Opcode::Guard) replace(op.result(), b.boolean(true));
  }

  void trim(const Op& loop, const Plan& plan) {
    Values operands = map(loop.operands);
    Expr begin(b, operands[0]);
    Expr end(b, operands[1]);
    for (const Op* guard : plan.guards) {
      Values details = map(guard->operands);
      details[0] = Expr(b, details[0]) | (begin >= end);
      b.site = guard->site;
      b.bounds = guard->attributes.bounds;
      copy(*guard, details);
      decided_.insert(guard);
    }
    b.site = loop.site;
    for (const Test& test : plan.tests) {
      const Expr limit = expr(test.limit);
      const Expr edge = test.is_past_limit ? select(limit < end, limit + 1, end) : min(limit, end);
      (test.ends ? end : begin) = test.ends ? edge : max(begin, edge);
      decided_.insert(test.outcome->def);
    }
    operands[0] = begin;
    operands[1] = max(begin, end);
    copy(loop, operands);
  }

  const std::unordered_map<const Op*, Plan>& plans_;
  std::unordered_set<const Op*>& decided_;
};

}  // namespace

void trim_loops(Function& function) {
  std::unordered_map<const Op*, Plan> plans;
  std::unordered_set<const Op*> decided;
  walk(function.body(), [&](const Op& op) {
    if (repeats_end(op)) decided.insert(&op);
    // Lanes that left a loop's range at different places would have to gather.
    const Op* outer = counts(op) ? enclosing(op, Opcode::Parallel) : nullptr;
    if (!counts(op) || (outer != nullptr && outer->attributes.lanes > 1)) return;
    if (Plan plan = plan_for(op); !plan.tests.empty()) plans[&op] = std::move(plan);
  });
  if (!plans.empty() || !decided.empty()) rewrite_with<Trimmer>(function, plans, decided);
}

}  // namespace lanewise::passes
