#include "passes/vectorize/widener.h"

#include <array>

#include "support/assert.h"

namespace lanewise::passes {

using namespace ir;

Widener::Widener(const Function& source, Builder& builder)
    : Rewriter(source, builder), uses_(count_uses(source)) {}

Expr Widener::iota(DType dtype) {
  return {b, b.value(Opcode::Iota, {}, {dtype, {}, lanes_->count})};
}

Value* Widener::any(Value* mask) {
  return b.value(Opcode::FoldLanes, {mask}, DType::U1, {.combiner = Opcode::Or});
}

Expr Widener::wide(const Value* old) {
  const Expr spread(b, b.splat(map(old), lanes_->count));
  const std::int64_t distance = step(old).value_or(0);
  return distance == 0 ? spread : spread + (iota(old->dtype()) * distance);
}

Values Widener::held_like(ValueSpan values, ValueSpan models) {
  Values held;
  for (std::size_t k = 0; k < values.size(); ++k) {
    held.push_back(step(models[k]) == kVarying ? wide(values[k]) : map(values[k]));
  }
  return held;
}

void Widener::rewrite(const Op& op) {
  if (op.code == Opcode::Parallel) return rewrite_parallel(op);
  if (lanes_ == nullptr) return Rewriter::rewrite(op);
  switch (op.code) {
    case Opcode::If:
    case Opcode::For:
    case Opcode::While:
      if (!lanes_->steps.diverges(op)) return keep_control(op);
      return op.code == Opcode::If ? mask_if(op) : mask_loop(op);
    case Opcode::Slot:
      return widen_slot(op);
    case Opcode::Read:
    case Opcode::Write:
      return widen_access(op);
    case Opcode::Update:
      return widen_update(op);
    case Opcode::Swap:
      return widen_swap(op);
    case Opcode::Reduce:
      return widen_reduce(op);
    case Opcode::Call:
      return widen_call(op);
    case Opcode::FoldLanes:
      return replace(op.result(),
                     b.value(op.code, {mask() & wide(op.operands[0])}, DType::U1, op.attributes));
    case Opcode::Guard:
    case Opcode::Check:
      return widen_test(op);
    default:
      LW_ASSERT(effect_of(op.code) == Effect::Pure, "this op cannot run in lanes");
      if (step(op.result()) != kVarying) return Rewriter::rewrite(op);
      Values operands;
      for (const Value* operand : op.operands) operands.push_back(wide(operand));
      const Type type = op.result()->type.with_lanes(lanes_->count);
      replace(op.result(), b.value(op.code, operands, type, op.attributes));
  }
}

/// The call still names the scalar callee: `vectorize` mends that.
void Widener::widen_call(const Op& op) {
  if (lanes_->steps.are_uniform(op.operands)) return Rewriter::rewrite(op);
  if (op.attributes.lanes == 1) return call_by_turns(op);
  Values operands{mask()};
  for (const Value* operand : op.operands) operands.push_back(wide(operand));
  Op* call = b.create(Opcode::Call, operands, {}, op.attributes);
  call->attributes.lanes = lanes_->count;
  for (const Value* result : op.results)
    replace(result, b.function().add_result(*call, result->type.with_lanes(lanes_->count)));
}

/// For a callee that cannot take lanes, and gives nothing.
void Widener::call_by_turns(const Op& op) {
  Value* start = b.zero(DType::I32);
  const auto spill = [&](Value* lanes) {
    Value* slot = lane_slot(lanes->dtype(), 1);
    b.write(slot, start, lanes, nullptr, 1);
    return slot;
  };
  Value* active = spill(mask().cast(DType::I32));
  Values sources;
  for (const Value* operand : op.operands)
    sources.push_back(step(operand) == kUniform ? map(operand) : spill(wide(operand)));
  Region* turn = b.region(std::array{Type(DType::I32)}, [&](ValueSpan lane) {
    Region* call = b.region([&] {
      Values operands = sources;
      for (std::size_t k = 0; k < operands.size(); ++k) {
        const Value* old = op.operands[k];
        if (step(old) != kUniform) operands[k] = b.read(sources[k], lane[0], old->type);
      }
      copy(op, operands);
    });
    b.if_(unequal(Expr(b, b.read(active, lane[0], DType::I32)), 0), call, b.new_region());
    return Values{};
  });
  b.for_(start, b.integer(DType::I32, lanes_->count), {}, turn);
}

void Widener::widen_function(const Function& source, int count) {
  Lanes lanes{count, Divergence(source)};
  lanes_ = &lanes;
  Region* body = &b.function().body();
  lanes.mask = b.add_argument(body, {DType::U1, {}, count}, "mask");
  for (const Value* parameter : source.parameters())
    replace(parameter, b.add_argument(body, parameter->type.with_lanes(count)));
  splice(source.body());
  for (const Value* result : source.body().yields) body->yields.push_back(wide(result));
  lanes_ = nullptr;
}

void Widener::widen_test(const Op& op) {
  if (lanes_->steps.are_uniform(op.operands)) return Rewriter::rewrite(op);
  const Expr inactive = ~mask();
  Values operands{wide(op.operands[0]) | inactive};
  for (const Value* detail : ValueSpan(op.operands).subspan(1)) {
    operands.push_back(step(detail) == kUniform ? map(detail) : wide(detail));
  }
  copy(op, operands);
}

void Widener::rewrite_parallel(const Op& loop) {
  const Region& body = *loop.regions[0];
  LW_ASSERT(body.arguments.size() == 1, "only the last axis of a task has lanes");
  if (loop.attributes.lanes <= 1) {
    b.for_(map(loop.operands[0]), map(loop.operands[1]), {}, copy_region(body));
    return;
  }
  Lanes lanes{loop.attributes.lanes, Divergence(loop, body.arguments[0])};
  lanes_ = &lanes;
  Value* start = b.zero(DType::I32);
  std::vector<const Op*> reductions;
  walk(body, [&](const Op& op) {
    if (op.code != Opcode::Reduce || lanes.accumulators.contains(op.operands[0])) return;
    const Type type = op.operands[1]->type.with_lanes(lanes.count);
    Value* accumulator = lanes.accumulators[op.operands[0]] = lane_slot(type.dtype(), 1);
    b.write(accumulator, start, b.constant(type, identity_of(op.attributes.combiner, type.dtype())),
            nullptr, 1);
    reductions.push_back(&op);
  });
  rewrite_groups(loop);
  for (const Op* reduce : reductions) {
    const Type type = reduce->operands[1]->type;
    Value* shares = b.read(lanes.accumulators[reduce->operands[0]], start,
                           type.with_lanes(lanes.count), nullptr, 1);
    Value* total =
        b.value(Opcode::FoldLanes, {shares}, type, {.combiner = reduce->attributes.combiner});
    copy(*reduce, {map(reduce->operands[0]), total});
  }
  lanes_ = nullptr;
}

void Widener::rewrite_groups(const Op& loop) {
  const Region& old = *loop.regions[0];
  const int count = lanes_->count;
  const Expr begin = expr(loop.operands[0]).cast(DType::I64);
  const Expr trips = expr(loop.operands[1]).cast(DType::I64) - begin;
  Region* body = b.region(std::array{Type(DType::I64)}, [&](ValueSpan group) {
    const Expr done = Expr(b, group[0]) * count;
    replace(old.arguments[0], (begin + done).cast(old.arguments[0]->dtype()));
    Value* active = every_lane();
    if (!loop.attributes.whole) {
      Value* remaining = b.splat(min(trips - done, count).cast(DType::I32), count);
      active = iota(DType::I32) < remaining;
    }
    splice_under(active, old);
    return Values{};
  });
  Op* groups =
      b.for_(begin.like(0), (trips + (count - 1)).apply(Opcode::TruncDiv, count), {}, body);
  groups->attributes.rare = loop.attributes.rare;
}

}  // namespace lanewise::passes
