#include "passes/autodiff/prepare.h"

#include <algorithm>

#include "ir/arrays.h"
#include "ir/limits.h"
#include "passes/autodiff/forms.h"
#include "passes/autodiff/linearize_factors.h"
#include "passes/autodiff/order_updates.h"
#include "passes/autodiff/pin_arrays.h"
#include "passes/autodiff/unfold_products.h"
#include "passes/hoist_invariants.h"
#include "passes/lower_exits.h"
#include "passes/lower_random.h"
#include "passes/promote_slots.h"
#include "passes/recognize_updates.h"
#include "passes/scalarize.h"
#include "passes/simplify/simplify.h"
#include "passes/unroll_loops.h"

namespace lanewise::passes::autodiff {
namespace {

using namespace ir;

/// Up to here, a select for each component is cheaper than keeping a record of what is loaded.
constexpr int kMaxSelectedComponents = 32;

/// Inlines every call, and applies `stop_gradient`, whose reach ends with the func that holds it.
class Flattener : public Rewriter {
 public:
  struct Shared {
    const Module& module;
    std::vector<std::int64_t> callers{0};
    Values stopped{};
  };

  Flattener(const Function& source, Builder& builder, Shared& shared)
      : Rewriter(source, builder), shared_(shared) {}

  Values splice(const Region& region) override {
    const std::size_t outer = shared_.stopped.size();
    Values yields = Rewriter::splice(region);
    shared_.stopped.resize(outer);
    return yields;
  }

 private:
  void rewrite(const Op& op) override {
    if (op.code == Opcode::Call) return inline_call(op);
    if (op.code == Opcode::StopGradient) return shared_.stopped.push_back(map(op.operands[0]));
    const Op* fresh = copy(op);
    if (op.code == Opcode::Load && is_float(op.result()->dtype()) &&
        std::ranges::count(shared_.stopped, fresh->operands[0]) != 0) {
      Value* zero = b.zero(op.result()->type);
      replace(op.result(), b.apply(Opcode::WithDerivative, {fresh->result(), zero}));
    }
  }

  void inline_call(const Op& call) {
    const std::int64_t number = call.attributes.immediate;
    if (std::ranges::count(shared_.callers, number) != 0) {
      throw Refusal{call.site, "a recursive real_func", "write the recursion as a loop"};
    }
    const Function& callee = shared_.module[number];
    shared_.callers.push_back(number);
    Flattener inner(callee, b, shared_);
    inner.replace(callee.parameters(), map(call.operands));
    replace(call.results, inner.splice(callee.body()));
    shared_.callers.pop_back();
  }

  Shared& shared_;
};

/// Adds a result to a new parameter, through whose companion its adjoint arrives.
void deliver(Builder& b, Value* result, const Type& type) {
  Value* output = b.add_argument(&b.function().body(), type, "result");
  for_each_index(b, extents_of(b, output), [&](const Values& indices) {
    b.atomic(Opcode::Add, output, indices,
             result->type.is_array() ? load_at(b, result, indices) : result);
  });
}

Module flatten(const Module& module, const Request& request) {
  const CallGraph graph(module);
  check_limits(module, graph, graph.closes_cycle);
  const Function& source = module.entry();
  Module flat;
  Builder b(flat[flat.add(source.name)]);
  Flattener::Shared shared{module};
  Flattener flattener(source, b, shared);
  const Values& parameters = source.parameters();
  flattener.copy_arguments(parameters, &b.function().body());
  for (const auto& [alias, original] : request.aliases) {
    flattener.replace(parameters[alias], flattener.map(parameters[original]));
  }
  const Values results = flattener.splice(source.body());
  if (request.mode == Mode::Forward) b.yield(results);
  for (std::size_t k = 0; k < request.seeds.size(); ++k) {
    if (const std::optional<Type>& type = request.seeds[k]) deliver(b, results[k], *type);
  }
  return flat;
}

bool only_computes(const Region& region) {
  bool does = true;
  walk(region, [&](const Op& op) {
    does = does && (effect_of(op.code) == Effect::Pure || op.code == Opcode::If);
  });
  return does;
}

/// Moves a condition that touches memory into the loop's body, which then runs once more.
void rotate_while(Rewriter& r, const Op& op) {
  if (op.code != Opcode::While || only_computes(*op.regions[0])) return void(r.copy(op));
  Builder& b = r.b;
  const Values initial = concat({b.boolean(true)}, r.map(op.operands));
  Region* test = b.region(types_of(initial), [](ValueSpan carried) { return Values{carried[0]}; });
  Region* body = b.region(types_of(initial), [&](ValueSpan all) {
    const ValueSpan carried = all.subspan(1);
    for (const Region* region : op.regions) r.replace(region->arguments, carried);
    Value* holds = r.splice(*op.regions[0])[0];
    Region* then = b.region([&] { b.yield(r.splice(*op.regions[1])); });
    Region* otherwise = b.region([&] { b.yield(concat({}, carried)); });
    return concat({holds}, b.if_(holds, then, otherwise)->results);
  });
  r.replace(op.results, ValueSpan(b.while_(initial, test, body)->results).subspan(1));
}

void count_while(Rewriter& r, const Op& op) {
  if (op.code != Opcode::While) return void(r.copy(op));
  Builder& b = r.b;
  const Values initial = concat({b.zero(DType::I32)}, r.map(op.operands));
  const auto rebuild = [&](const Region& old, bool counts) {
    return b.region(types_of(initial), [&](ValueSpan carried) {
      r.replace(old.arguments, carried.subspan(1));
      const Values yields = r.splice(old);
      return counts ? concat({Expr(b, carried[0]) + 1}, yields) : yields;
    });
  };
  Region* test = rebuild(*op.regions[0], false);
  Region* body = rebuild(*op.regions[1], true);
  r.replace(op.results, ValueSpan(b.while_(initial, test, body)->results).subspan(1));
}

/// Turns a run-time path into a small slot into selects, so that the slot can be promoted.
void select_component(Rewriter& r, const Op& op) {
  Builder& b = r.b;
  const Access access(op);
  const Shape shape = access.array->type.shape();
  Value* slot = r.map(access.array);
  Value* found = b.zero(slot->dtype());
  for (int k = 0; k < shape.size(); ++k) {
    Expr matches(b, b.boolean(true));
    for (int axis = 0; axis < shape.rank; ++axis) {
      matches = matches & equal(r.expr(access.path[axis]), shape.coordinate(k, axis));
    }
    const Values path = path_to(b, shape, k);
    Value* old = b.load(slot, path);
    found = b.select(matches, old, found);
    if (op.code == Opcode::Load) continue;
    Value* value = r.map(access.value);
    if (op.code == Opcode::Atomic) value = b.apply(op.attributes.combiner, {old, value});
    b.store(slot, path, b.select(matches, value, old));
  }
  if (op.code != Opcode::Store) r.replace(op.result(), found);
}

void select_components(Function& function) {
  std::vector<bool> is_shared(function.value_count());
  walk(function.body(), [&](const Op& op) {
    const Value* array = written_array(op);
    if (array != nullptr && sharing_loop(op, array) != nullptr) is_shared[array->id] = true;
  });
  const auto is_selectable = [&](const Op& op) {
    if (!is_access(op.code) || synchronizes(op.code)) return false;
    const Access access(op);
    return access.array->defined_by(Opcode::Slot) != nullptr && access.indices.empty() &&
           !is_shared[access.array->id] &&
           access.array->type.shape().size() <= kMaxSelectedComponents &&
           !std::ranges::all_of(access.path, [](Value* k) { return k->constant().has_value(); });
  };
  rewrite_ops(function, [&](Rewriter& r, const Op& op) {
    is_selectable(op) ? select_component(r, op) : void(r.copy(op));
  });
}

}  // namespace

Function prepare(const Module& module, const Request& request) {
  Module flat = flatten(module, request);
  lower_random(flat);
  Function function = std::move(flat.entry());
  const Context context{.in_order = request.in_order, .huge = true};
  const auto settle = [&] {
    promote_slots(function);
    simplify(function, context);
  };
  lower_exits(function);
  unfold_products(function);
  pin_arrays(function);
  linearize_factors(function);
  scalarize(function);
  settle();
  unroll_loops(function);
  rewrite_ops(function, rotate_while);
  simplify(function, context);
  if (request.mode == Mode::Reverse) select_components(function);
  settle();
  hoist_invariants(function, context);
  recognize_updates(function, context);
  order_updates(function, request);
  settle();
  if (request.mode == Mode::Reverse) route_extremes(function);
  rewrite_ops(function, count_while);
  return function;
}

}  // namespace lanewise::passes::autodiff
