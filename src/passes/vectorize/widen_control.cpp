#include <algorithm>
#include <utility>

#include "passes/vectorize/widener.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// What each iteration adds to a carried integer, if that is a constant.
std::optional<std::int64_t> increment_of(const Value* carried, const Value* next) {
  const Op* sum = next->defined_by(Opcode::Add);
  if (sum == nullptr || sum->operands[0] != carried || !is_integer(next->dtype()) ||
      next->dtype() == DType::U1)
    return {};
  return sum->operands[1]->constant_int();
}

/// Whether a `while` is sure to end once its carried value `k` is true, with no more effects.
bool ends_on(const Op& loop, std::size_t k, const Value* condition) {
  if (const Op* both = condition->defined_by(Opcode::And))
    return ends_on(loop, k, both->operands[0]) || ends_on(loop, k, both->operands[1]);
  const Op* negation = condition->defined_by(Opcode::Not);
  const auto is_pure = [](const Op* op) { return effect_of(op->code) == Effect::Pure; };
  return negation != nullptr && negation->operands[0] == loop.regions[0]->arguments[k] &&
         std::ranges::all_of(loop.regions[0]->ops, is_pure);
}

/// What a loop's body yields for the lanes that stay. A `break` keeps old values for those that go.
const Value* for_staying_lanes(const Op& loop, const Value* next) {
  const Op* choice = next->defined_by(Opcode::Select);
  if (loop.code != Opcode::While || choice == nullptr) return next;
  const Values& yields = loop.regions[1]->yields;
  for (std::size_t k = 0; k < yields.size(); ++k) {
    if (yields[k] == choice->operands[0] && ends_on(loop, k, loop.regions[0]->yields[0]))
      return choice->operands[2];
  }
  return next;
}

/// Whether it is an `if` on a vote in which an inactive lane says no.
bool proves_all_active(const Op& op) {
  const Op* vote = op.code == Opcode::If ? op.operands[0]->defined_by(Opcode::FoldLanes) : nullptr;
  return vote != nullptr && enclosing(*vote, Opcode::Parallel) != nullptr;
}

}  // namespace

void Widener::splice_under(Value* mask, const Region& region) {
  Value* outer = std::exchange(lanes_->mask, mask);
  splice(region);
  lanes_->mask = outer;
}

/// All lanes go the same way, so only the values that pass through need widening.
void Widener::keep_control(const Op& op) {
  const std::size_t carried = op.code == Opcode::If ? 0 : op.results.size();
  const ValueSpan operands = op.operands;
  const Values fixed = map(operands.first(operands.size() - carried));
  const Values initial = held_like(operands.last(carried), op.results);
  const Values arguments = concat(op.code == Opcode::For ? Values{fixed[0]} : Values{}, initial);
  std::vector<Region*> regions;
  for (const Region* old : op.regions) {
    regions.push_back(b.region(types_of(arguments), [&](ValueSpan fresh) {
      replace(old->arguments, fresh);
      splice_under(old == op.regions[0] && proves_all_active(op) ? every_lane() : mask(), *old);
      const Values yields = map(old->yields);
      const bool is_test = op.code == Opcode::While && old == op.regions[0];
      return is_test ? yields : held_like(old->yields, op.results);
    }));
  }
  const std::vector<Type> types = types_of(regions.back()->yields);
  replace(op.results,
          b.create(op.code, concat(fixed, initial), types, op.attributes, regions)->results);
}

/// Each arm that has ops runs if any lane takes it, and blends what it yields into the results.
void Widener::mask_if(const Op& op) {
  const Expr condition = wide(op.operands[0]);
  const bool then_is_empty = op.regions[0]->ops.empty();
  const Region& first = *op.regions[then_is_empty ? 0 : 1];
  const Region& second = *op.regions[then_is_empty ? 1 : 0];

  const auto run_arm = [&](const Region& arm, const Values& otherwise, bool blends) {
    const bool is_then = &arm == op.regions[0];
    const Expr takes = is_then ? condition : ~condition;
    const Expr active = mask() & takes;
    Region* taken = b.region([&] {
      splice_under(active, arm);
      Values yields = held_like(arm.yields, op.results);
      for (std::size_t k = 0; blends && k < yields.size(); ++k)
        yields[k] = b.select(takes, yields[k], otherwise[k]);
      b.yield(yields);
    });
    Op* branch = b.if_(any(active), taken, b.region([&] { b.yield(otherwise); }));
    branch->attributes.rare = is_then && op.attributes.rare;
    return branch->results;
  };

  Values results;
  if (first.ops.empty()) {
    results = held_like(first.yields, op.results);
  } else {
    for (const Value* result : op.results)
      results.push_back(b.zero(result->type.with_lanes(lanes_->count)));
    results = run_arm(first, results, false);
  }
  replace(op.results, run_arm(second, results, true));
}

void Widener::require(const Value* condition, Continuation& going_on) {
  const Op* both = condition->defined_by(Opcode::And);
  if (step(condition) == kUniform) {
    going_on.holds_for_all = going_on.holds_for_all & map(condition);
  } else if (both != nullptr && both->parent->parent == going_on.loop) {
    for (const Value* part : both->operands) require(part, going_on);
  } else {
    going_on.lanes = going_on.lanes & wide(condition);
  }
}

/// Whether a loop goes on to an iteration whose arguments are `state`: first the part of its test
/// that all lanes share, such as a cap on the steps, and then the lanes of `mask` that pass the
/// rest.
Values Widener::still_active(const Op& loop, Value* mask, ValueSpan state) {
  const Region& test = *loop.regions[0];
  replace(test.arguments, state);
  Continuation going_on{&loop, {b, b.boolean(true)}, {b, mask}};
  if (loop.code == Opcode::For) {
    const Expr index = wide(test.arguments[0]);
    going_on.lanes = going_on.lanes & (index < wide(loop.operands[1]));
  } else {
    splice_under(mask, test);
    require(test.yields[0], going_on);
  }
  return {going_on.holds_for_all, going_on.lanes};
}

/// Takes the `active` lanes of a carried value from `before` to `next`. A counter needs no blend,
/// since subtracting a mask adds one.
Value* Widener::advance(Expr active, Expr before, const Value* carried, const Value* next) {
  if (const Op* choice = next->defined_by(Opcode::Select)) {
    const Values& in = choice->operands;
    if (in[1] == carried) return advance(active & ~wide(in[0]), before, carried, in[2]);
    if (in[2] == carried) return advance(active & wide(in[0]), before, carried, in[1]);
  }
  const std::optional<std::int64_t> increment = increment_of(carried, next);
  if (!increment) return select(active, wide(next), before);
  return before - select(active, before.like(-static_cast<Word>(*increment)), 0);
}

/// Runs until no lane is left. Lanes that have left compute garbage, which is harmless unless the
/// value is used after the loop; only those values are blended.
///
/// The new loop carries what `still_active` gives, then the body's arguments, then a wide copy of
/// each used result whose argument is not wide itself.
void Widener::mask_loop(const Op& op) {
  const Region& old = *op.regions.back();
  const std::size_t count = op.results.size();
  const ValueSpan carried = ValueSpan(old.arguments).last(count);
  const ValueSpan old_initial = ValueSpan(op.operands).last(count);
  const bool has_index = op.code == Opcode::For;
  const std::size_t first = has_index ? 1 : 0;

  Values initial =
      concat(has_index ? Values{map(op.operands[0])} : Values{}, held_like(old_initial, carried));
  std::vector<std::pair<std::size_t, std::size_t>> kept;  // A result, and its place in the state.
  for (std::size_t k = 0; k < count; ++k) {
    if (uses_[op.results[k]->id] == 0) continue;
    const bool is_wide = step(carried[k]) == kVarying;
    kept.emplace_back(k, is_wide ? first + k : initial.size());
    if (!is_wide) initial.push_back(wide(old_initial[k]));
  }
  initial = concat(still_active(op, mask(), initial), initial);

  Region* test = b.region(types_of(initial), [&](ValueSpan state) {
    return Values{Expr(b, state[0]) & any(state[1])};
  });
  Region* body = b.region(types_of(initial), [&](ValueSpan state) {
    Value* active = state[1];
    state = state.subspan(2);
    replace(old.arguments, state);
    splice_under(active, old);
    Values next = concat(has_index ? Values{Expr(b, state[0]) + 1} : Values{},
                         held_like(old.yields, carried));
    for (std::size_t k = 0; k < count; ++k) {
      if (step(carried[k]) == kVarying)
        next[first + k] = wide(for_staying_lanes(op, old.yields[k]));
    }
    next.resize(state.size());
    // The test looks only at active lanes, so it need not wait for the blends.
    const Values unblended = next;
    for (const auto& [k, place] : kept)
      next[place] = advance({b, active}, {b, state[place]}, carried[k], old.yields[k]);
    return concat(still_active(op, active, unblended), next);
  });
  const Op* loop = b.while_(initial, test, body);
  for (const auto& [k, place] : kept) replace(op.results[k], loop->results[2 + place]);
}

}  // namespace lanewise::passes
