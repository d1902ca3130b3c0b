#include "ir/ir.h"

#include <utility>

#include "ir/search.h"

namespace lanewise::ir {

const Op* Value::defined_by(Opcode code) const {
  return def != nullptr && def->code == code ? def : nullptr;
}

std::optional<Scalar> Value::constant() const {
  if (defined_by(Opcode::Const) == nullptr) return std::nullopt;
  return Scalar{dtype(), static_cast<Word>(def->attributes.immediate)};
}

std::optional<std::int64_t> Value::constant_int() const {
  const std::optional<Scalar> value = constant();
  if (!value || is_float(value->dtype)) return std::nullopt;
  return value->as_int();
}

Function::Function(std::string name) : name(std::move(name)) { new_region(); }

Value* Function::constant(Scalar value) {
  Value*& known = constant_by_bits_[{value.dtype, value.bits}];
  if (known == nullptr) {
    Op& op = ops_.emplace_back();
    op.parent = &body();
    op.attributes.immediate = static_cast<std::int64_t>(value.bits);
    known = constants_.emplace_back(add_result(op, value.dtype));
  }
  return known;
}

Region* Function::new_region() { return &regions_.emplace_back(); }

Value* Function::new_value(Type type, Region& region) {
  const auto id = static_cast<std::uint32_t>(values_.size());
  return &values_.emplace_back(Value{std::move(type), id, nullptr, &region, {}});
}

Value* Function::add_argument(Region& region, Type type, std::string name) {
  Value* value = region.arguments.emplace_back(new_value(std::move(type), region));
  value->name = std::move(name);
  return value;
}

Op* Function::append_op(Region& region, Opcode code) {
  Op* op = region.ops.emplace_back(&ops_.emplace_back());
  op->code = code;
  op->parent = &region;
  return op;
}

Value* Function::add_result(Op& op, Type type) {
  Value* value = op.results.emplace_back(new_value(std::move(type), *op.parent));
  value->def = &op;
  return value;
}

int Module::add(std::string name) {
  functions.push_back(std::make_unique<Function>(std::move(name)));
  return static_cast<int>(functions.size() - 1);
}

bool is_defined_inside(const Value& value, const Op& op) {
  for (const Op* outer = value.region->parent; outer != nullptr; outer = outer->parent->parent) {
    if (outer == &op) return true;
  }
  return false;
}

const Op* enclosing(const Op& op, Opcode code) {
  const Op* outer = op.parent->parent;
  while (outer != nullptr && outer->code != code) outer = outer->parent->parent;
  return outer;
}

const Value* root_of(const Value* array) {
  while (const Op* view = array->defined_by(Opcode::View)) array = view->operands[0];
  return array;
}

Access::Access(const Op& op) : array(op.operands.front()) {
  ValueSpan rest = ValueSpan(op.operands).subspan(1);
  if (rule_of(op.code) != Rule::Load) {
    value = rest.back();
    rest = rest.first(rest.size() - 1);
  }
  indices = rest.first(array->type.array().rank());
  path = rest.subspan(indices.size());
}

std::vector<int> count_uses(const Function& function) {
  std::vector<int> uses(function.value_count());
  const auto count = [&](const Values& values) {
    for (const Value* value : values) ++uses[value->id];
  };
  count(function.body().yields);
  walk(function.body(), [&](const Op& op) {
    count(op.operands);
    for (const Region* region : op.regions) count(region->yields);
  });
  return uses;
}

bool contains(const Region& region, Opcode code) {
  return any_op(region, [&](const Op& op) { return op.code == code; });
}

bool is_access(Opcode code) {
  const Rule rule = rule_of(code);
  return rule == Rule::Load || rule == Rule::Store || rule == Rule::Atomic;
}

bool synchronizes(Opcode code) {
  return code == Opcode::Exchange || code == Opcode::Cas || code == Opcode::Observe;
}

}  // namespace lanewise::ir
