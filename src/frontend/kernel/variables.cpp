// Scopes, and the forms of assignment.
#include <ranges>

#include "frontend/kernel/attributes.h"
#include "frontend/kernel/calls.h"
#include "frontend/kernel/dialect.h"
#include "frontend/kernel/language.h"
#include "frontend/kernel/numbers.h"
#include "frontend/kernel/operators.h"
#include "frontend/kernel/overflow.h"
#include "frontend/kernel/references.h"
#include "frontend/kernel/structs.h"
#include "frontend/record.h"

namespace lanewise::frontend::kernel {
namespace {

/// The atomic that does `op=`, if there is one.
std::optional<ir::Opcode> combiner_of(Syntax op) {
  // clang-format off
  switch (op) {
    case Syntax::Add:    return ir::Opcode::Add;
    case Syntax::Sub:    return ir::Opcode::Sub;
    case Syntax::Mult:   return ir::Opcode::Mul;
    case Syntax::BitAnd: return ir::Opcode::And;
    case Syntax::BitOr:  return ir::Opcode::Or;
    case Syntax::BitXor: return ir::Opcode::Xor;
    default:             return std::nullopt;
  }
  // clang-format on
}

void add_to_entry(State& state, const Value& entry, Syntax op, const Value& amount) {
  const Callee add(state, get_attribute(state, entry.attr("holder"), nb::str("_add"), {}));
  const Values arguments{entry.attr("index"), nb::int_(op == Syntax::Add ? 1 : -1), amount};
  call_value(state, add, {arguments}, false);
}

}  // namespace

Dialect::Variable* Dialect::find(nb::handle name) {
  for (Variable& variable : std::views::reverse(variables_)) {
    if (variable.name.is(name)) return &variable;
  }
  return nullptr;
}

bool Dialect::is_in_this_block(const Variable& variable) const {
  return &variable >= variables_.data() + block_start_;
}

std::optional<Value> Dialect::local(nb::handle name) {
  const Variable* variable = find(name);
  return variable == nullptr ? std::nullopt : std::optional(variable->value);
}

Values Dialect::local_names() const {
  Values names;
  for (const Variable& variable : variables_) names.push_back(nb::borrow(variable.name));
  return names;
}

Flow Dialect::in_block(const std::function<Flow()>& walk) {
  const Override start(block_start_, variables_.size());
  const Flow flow = walk();
  variables_.resize(block_start_);
  return flow;
}

/// A number gets a slot, as does each number in a struct, list or dict. Other objects are only
/// named.
Value Dialect::storage_for(const Value& value, nb::handle name) {
  state_.check_stack();
  if (is_number(value)) {
    ir::Value* initial = to_ir(state_, value);
    // The index of a 0-D array has nothing to store.
    if (initial->type.shape().size() == 0) return state_.symbol(initial);
    return state_.symbol(declare(state_, initial, to_text(name)));
  }
  if (is_struct(value)) {
    return map_symbols(runtime_struct(state_, value),
                       [&](const Value& member) { return storage_for(member, name); });
  }
  if (PyList_CheckExact(value.ptr())) {
    Values items = items_of(value);
    for (Value& item : items) item = storage_for(item, name);
    return to_list(items);
  }
  if (PyDict_CheckExact(value.ptr())) {
    nb::dict items;
    for (const auto [key, item] : nb::borrow<nb::dict>(value)) {
      items[key] = storage_for(nb::borrow(item), name);
    }
    return items;
  }
  return snapshot(state_, value);
}

Value Dialect::evaluate_target(Node target) {
  const auto here = at(target);
  const Variable* variable = target.kind() == Syntax::Name ? find(target.get(Field::id)) : nullptr;
  if (variable != nullptr && variable->read_only != nullptr) {
    throw state_
        .error(ErrorKind::Syntax, "{} is {}, and cannot be assigned", to_repr(variable->name),
               variable->read_only)
        .help("copy it to a variable with another name");
  }
  return evaluate(target);
}

void Dialect::assign_name(Node target, const Value& value, bool is_static) {
  const nb::handle name = target.get(Field::id);
  const auto fresh = [&] { return is_static ? value : storage_for(value, name); };
  const Variable* variable = find(name);
  if (variable == nullptr) {
    variables_.push_back(
        {name, fresh(), is_static && is_static_scalar(value) ? "static" : nullptr});
    return;
  }
  const bool has_slots = state_.get<Reference>(variable->value) != nullptr ||
                         ((PyList_Check(variable->value.ptr()) || is_struct(variable->value)) &&
                          holds_symbol(variable->value));
  const bool is_constant = variable->read_only != nullptr || is_number(variable->value);
  // Only in its own block is a name for a static object certain to be rebound exactly once.
  if (!has_slots && (is_static || !is_constant) && is_in_this_block(*variable)) {
    variables_.push_back(
        {name, fresh(), is_static && is_static_scalar(value) ? "static" : nullptr});
  } else if (has_slots || is_constant) {
    overwrite(state_, evaluate_target(target), value);
  } else {
    throw state_
        .error(ErrorKind::Syntax, "{} names a static {}, and cannot be assigned in another block",
               to_repr(name), describe(variable->value))
        .help("only scalars, vectors, matrices, structs and lists of them can change at run time");
  }
}

void Dialect::assign(Node target, const Value& value, Node source) {
  const bool is_static = is_marked_static(source);
  unpack(target, value, [&](Node leaf, const Value& item) {
    if (leaf.kind() == Syntax::Name) {
      assign_name(leaf, item, is_static);
    } else {
      overwrite(state_, evaluate(leaf), item);
    }
  });
}

void Dialect::annotated_assign(Node statement) {
  const Node target = statement[Field::target];
  const Node source = statement[Field::value];
  if (target.kind() != Syntax::Name || !source) {
    throw state_.error(ErrorKind::Syntax, "an annotation needs a variable and its first value")
        .help("write it as in `total: lw.f64 = 0`");
  }
  const Value written = operand(statement[Field::annotation]);
  const Value value = operand(source);
  if (is_instance(written, language().struct_type)) {
    assign_name(target, convert_struct(state_, value, written), false);
    return;
  }
  const Value annotation = language().resolve(written);
  const bool is_scalar = is_instance(annotation, language().dtype);
  const Value dtype = is_scalar ? annotation : Value(annotation.attr("dtype"));
  ir::Value* initial =
      dtype.is_none() ? to_ir(state_, value) : to_ir(state_, value, to_dtype(dtype));
  if (!is_scalar) {
    const ir::Type type(initial->dtype(), shape_of_type(annotation));
    initial = convert_for_store(state_, state_.symbol(initial), type);
  }
  if (const Variable* variable = find(target.get(Field::id))) {
    const Symbol* before = as_symbol(variable->value);
    if (before == nullptr || before->type != initial->type) {
      throw state_.error(ErrorKind::Syntax, "{} is already {}, and cannot be declared as {}",
                         to_repr(variable->name), describe(variable->value),
                         describe(initial->type));
    }
  }
  assign_name(target, state_.symbol(initial), false);
}

void Dialect::augmented_assign(Node statement) {
  const Syntax op = statement[Field::op].kind();
  const Value target = evaluate_target(statement[Field::target]);
  if ((op == Syntax::Add || op == Syntax::Sub) && is_instance(target, language().entry)) {
    add_to_entry(state_, target, op, operand(statement[Field::value]));
    return;
  }
  const Reference& reference = writable(state_, target);
  const ir::Type type = reference.type();
  const std::optional<ir::Opcode> combiner = combiner_of(op);
  ir::Value* before = combiner ? nullptr : load(state_, reference);
  ir::Value* change = to_ir(state_, operand(statement[Field::value]));
  // An atomic would truncate the factor of `n *= 0.5` rather than the product.
  const bool scales_integer =
      op == Syntax::Mult && ir::is_integer(type.dtype()) && ir::is_float(change->dtype());
  if (combiner && !scales_integer) {
    if (op == Syntax::BitAnd || op == Syntax::BitOr || op == Syntax::BitXor) {
      require_integers(state_, spelling(op), {reference.root, change});
    }
    update(state_, *combiner, reference, convert_for_store(state_, state_.symbol(change), type));
    return;
  }
  if (before == nullptr) before = load(state_, reference);
  ir::Value* after = apply_binary(state_, op, before, change);
  if (role_ != Role::Library) report_overflow(state_, op, before, change, after);
  overwrite(state_, target, state_.symbol(after));
}

}  // namespace lanewise::frontend::kernel
