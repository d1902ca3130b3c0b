#include "passes/simplify/folder.h"

#include <algorithm>
#include <utility>

#include "passes/simplify/pattern.h"
#include "passes/simplify/rules.h"

namespace lanewise::passes {
namespace {

using namespace ir;
using pattern::uniform_constant;

/// Puts a constant second, and otherwise the older value first, so that equal ops look alike.
void order_operands(Op& op) {
  if (!is_commutative(op.code)) return;
  const auto rank = [](const Value* v) {
    return std::pair(uniform_constant(v).has_value(), v->id);
  };
  if (rank(op.operands[1]) < rank(op.operands[0])) std::swap(op.operands[0], op.operands[1]);
}

}  // namespace

Folder::Scope::~Scope() {
  for (; folder_.history_.size() > ops_; folder_.history_.pop_back()) {
    folder_.available_.erase(folder_.history_.back());
  }
  folder_.ranges.rewind(ranges_);
}

std::size_t Folder::Hash::operator()(const Op* op) const {
  auto hash = static_cast<std::size_t>(op->code) +
              (static_cast<std::size_t>(op->attributes.immediate) << 8U);
  for (const Value* operand : op->operands) hash = (hash * 0x9E3779B97F4A7C15U) + operand->id;
  return hash;
}

bool Folder::Equal::operator()(const Op* a, const Op* b) const {
  return a->code == b->code && a->operands == b->operands && a->attributes == b->attributes &&
         a->result()->type == b->result()->type;
}

Value* Folder::constant(const Type& type, Scalar value) {
  Value* scalar = b_.constant(value);
  return type.lanes() == 1 ? scalar : build(Opcode::Splat, {scalar}, type);
}

Value* Folder::resolve(Value* value) {
  if (!value->type.is_scalar() || is_float(value->dtype())) return value;
  const Interval range = ranges[value];
  if (range.low != range.high || uniform_constant(value)) return value;
  return constant(value->type, Scalar::from_uint(value->dtype(), static_cast<Word>(range.low)));
}

Value* Folder::apply(Opcode code, Values operands) {
  const Type type = elementwise_type(code, operands);
  const bool is_fast = b_.fast && is_float(type.dtype()) && code != Opcode::Select;
  return build(code, std::move(operands), type, {.fast = is_fast});
}

Value* Folder::build(Opcode code, Values operands, const Type& type, const Attributes& attributes) {
  Value result{type};
  Op op{.code = code,
        .attributes = attributes,
        .operands = std::move(operands),
        .results = {&result}};
  order_operands(op);
  if (Value* folded = fold(op, type)) return folded;

  const bool has_range = type.is_scalar() && is_integer(type.dtype());
  const Interval range = has_range ? ranges.infer(op, type.dtype()) : Interval{0, 1};
  if (range.low == range.high && code != Opcode::Splat) {
    return constant(type, Scalar::from_uint(type.dtype(), static_cast<Word>(range.low)));
  }
  const auto found = available_.find(&op);
  Value* value = found != available_.end() ? (*found)->result() : nullptr;
  if (value == nullptr) {
    value = b_.value(code, std::move(op.operands), type, attributes);
    available_.insert(history_.emplace_back(value->def));
  }
  if (has_range) ranges.narrow(value, range);
  return resolve(value);
}

Value* Folder::fold(const Op& op, const Type& type) {
  if (is_elementwise(op.code)) return fold_elementwise(op, type);
  const auto component = static_cast<std::size_t>(op.attributes.immediate);
  const Op* source = op.operands.empty() ? nullptr : op.operands[0]->def;
  if (source == nullptr) return nullptr;
  if (op.code == Opcode::Extract && source->code == Opcode::Make)
    return source->operands[component];
  if (op.code == Opcode::Extract && source->code == Opcode::Fill) return source->operands[0];
  if (op.code == Opcode::FoldLanes && source->code == Opcode::Splat &&
      op.attributes.combiner == Opcode::Or) {
    return source->operands[0];
  }
  return nullptr;
}

Value* Folder::fold_elementwise(const Op& op, const Type& type) {
  std::vector<Scalar> constants;
  for (const Value* operand : op.operands) {
    if (const std::optional<Scalar> known = uniform_constant(operand)) constants.push_back(*known);
  }
  if (constants.size() == op.operands.size()) {
    return constant(type, evaluate(op.code, type.dtype(), constants));
  }
  return apply_rules(*this, op, type);
}

}  // namespace lanewise::passes
