// Activations, names and assignment.
#include <algorithm>
#include <string_view>
#include <utility>

#include "frontend/numpy/calls.h"
#include "frontend/numpy/dialect.h"
#include "frontend/numpy/elementwise.h"
#include "frontend/numpy/indexing.h"
#include "frontend/numpy/scalars.h"
#include "ir/arrays.h"

namespace lanewise::frontend::numpy {
namespace {

void copy_attributes(const Variables& from, Variables& to) {
  for (auto it = from.lower_bound("@"); it != from.end() && it->first[0] == '@'; ++it) {
    to[it->first] = it->second;
  }
}

void watch_closure(State& state, nb::handle function) {
  PyObject* cells = PyFunction_GET_CLOSURE(function.ptr());
  if (cells == nullptr) return;
  for (const nb::handle cell : nb::handle(cells)) {
    if (PyObject* value = PyCell_GET(cell.ptr())) state.watch(cell, {}, value);
  }
}

void write_journal(State& state, ir::Value* journal, const Value& value) {
  Integers& z = state.z;
  const Journal kind = is_number(value) ? Journal::Number : Journal::Array;
  ir::Values words{z.emit(static_cast<int>(kind)), z.emit(code_of(state, value))};
  if (kind == Journal::Number) {
    ir::Value* number = scalar_of(state, value);
    for (ir::Value* part : state.builder().components(number)) {
      words.push_back(state.builder().bitcast(part, unsigned_of(part->dtype())));
    }
  } else {
    const View view = view_of(state, value);
    ir::Value* array = to_ir_array(state, view);
    words.insert(words.end(), {z.emit(view.rank()), ir::address(state.builder(), array)});
    for (const Ints& numbers : {view.shape, strides_of(state, view)}) {
      for (const Int& number : numbers) words.push_back(z.emit(number));
    }
  }
  if (words.size() > kJournalWords) throw state.unsupported("an array with so many axes");
  ir::Builder& b = state.builder();
  for (int k = 0; ir::Value* word : words)
    b.store(journal, {z.emit(k++)}, b.cast(word, ir::DType::U64));
}

}  // namespace

std::string attribute_variable(int input, const std::string& name) {
  return fmt::format("@{}.{}", input, name);
}

std::string subject_of(const std::string& variable) {
  if (variable == kResult) return "the result";
  if (variable[0] == '.') return "the expression";
  return fmt::format("'{}'", variable.substr(variable[0] == '@' ? variable.find('.') : 0));
}

Dialect::Dialect(State& state, const Definition& definition)
    : Walker(state, definition),
      state_(state),
      caller_(state.activation),
      depth_(state.z.scopes.size()) {}

bool Dialect::is_within(const Definition& definition) const {
  return &definition_ == &definition || (caller_ != nullptr && caller_->is_within(definition));
}

Value Dialect::run(Values arguments) {
  const Override active(state_.activation, this);
  if (caller_ != nullptr) copy_attributes(caller_->variables_, variables_);
  if (!is_library()) watch_closure(state_, definition_.function);
  variables_[kExit] = nb::int_(0);
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    variables_[to_text(definition_.parameters[k])] = std::move(arguments[k]);
  }
  block(definition_.tree.list(Field::body));
  if (caller_ != nullptr) copy_attributes(variables_, caller_->variables_);
  if (caller_ != nullptr && !variables_.contains(kExit)) throw Unreachable();
  const auto result = variables_.find(kResult);
  return result == variables_.end() ? nb::none() : result->second;
}

Value Dialect::read(const Value& value) {
  const bool may_be_object =
      (Py_TYPE(value.ptr())->tp_flags & Py_TPFLAGS_HEAPTYPE) != 0 ||
      std::string_view(Py_TYPE(value.ptr())->tp_name) == "types.SimpleNamespace";
  if (!may_be_object || is_library() || as_dynamic(value) != nullptr) return value;
  return is_true(language("is_captured")(value)) ? state_.capture(value) : value;
}

std::optional<Value> Dialect::local(nb::handle name) {
  const std::string text = to_text(name);
  const auto found = variables_.find(text);
  const auto complaint = [&] {
    return fmt::format("cannot access local variable '{}' where it is not associated with a value",
                       text);
  };
  if (found == variables_.end()) {
    if (!is_true(fold_binary(Syntax::In, name, definition_.tree.object().attr("local_names")))) {
      return std::nullopt;
    }
    throw state_.fault(PyExc_UnboundLocalError, complaint());
  }
  if (const auto flag = variables_.find("?" + text); flag != variables_.end()) {
    state_.check(truth_of(state_, flag->second), PyExc_UnboundLocalError, Message() << complaint());
  }
  Value value = found->second;
  if (const auto left = uses_left_.find(text); left != uses_left_.end() && --left->second == 0) {
    variables_.erase(found);
  }
  return value;
}

Values Dialect::local_names() const {
  Values names;
  for (const auto& [name, value] : variables_) {
    if (is_users(name)) names.push_back(nb::str(name.c_str()));
  }
  return names;
}

void Dialect::bind(const std::string& name, Value value) {
  variables_[name] = std::move(value);
  variables_.erase("?" + name);
  uses_left_.erase(name);
}

void Dialect::keep_only(nb::handle names) {
  std::erase_if(variables_, [&](const auto& entry) {
    const char* name = entry.first.c_str() + (entry.first[0] == '?' ? 1 : 0);
    return is_users(name) && PySet_Contains(names.ptr(), nb::str(name).ptr()) != 1;
  });
}

void Dialect::assign(Node target, const Value& value, Node /*source*/) {
  assign_owned(target, value);
}

void Dialect::assign_owned(Node target, Value value) {
  const auto here = at(target);
  switch (target.kind()) {
    case Syntax::Name:
      return bind(to_text(target.get(Field::id)), std::move(value));
    case Syntax::Attribute:
      return assign_attribute(operand(target[Field::value]), target.get(Field::attr), value);
    case Syntax::Subscript: {
      const Value object = operand(target[Field::value]);
      return assign_item(object, operand(target[Field::slice]), std::move(value));
    }
    case Syntax::Tuple:
    case Syntax::List: {
      const std::vector<Node> parts = target.list(Field::elts);
      const auto is_starred = [](Node part) { return part.kind() == Syntax::Starred; };
      const auto star = std::ranges::find_if(parts, is_starred);
      const Value position =
          star == parts.end() ? nb::none() : Value(nb::int_(star - parts.begin()));
      Values items =
          items_of(call_language(state_, "unpack", {value, nb::int_(parts.size()), position}));
      value.reset();
      for (std::size_t k = 0; const Node part : parts) {
        assign_owned(is_starred(part) ? part[Field::value] : part, std::move(items[k++]));
      }
      return;
    }
    default:
      throw state_.unsupported("this kind of target");
  }
}

void Dialect::assign_item(const Value& object, const Value& key, Value value) {
  if (!is_array(object)) {
    if (as_dynamic(object) != nullptr) {
      throw state_.unsupported("assigning an item of " + describe_value(state_, object));
    }
    require_mutable(state_, object);
    object[key] = value;
    return;
  }
  if (is_sequence(value)) {
    value =
        call_language(state_, "to_array", {value, language("dtype_of")(code_of(state_, object))});
  }
  if (is_basic_key(state_, key)) {
    const View whole = view_of(state_, object);
    const View target = apply_key(state_, whole, key);
    if (is_array(value) && names_one_element(whole, key)) {
      language("check_element_value")(rank_of(state_, value));
    }
    check_storable(state_, value, target.element());
    assign_value(state_, target, std::move(value));
  } else {
    call_language(state_, "set_advanced", take_all(object, key, std::move(value)));
  }
}

void Dialect::assign_attribute(const Value& object, nb::handle name, const Value& value) {
  const std::string text = to_text(name);
  if (is_array(object) && (text == "real" || text == "imag" || text == "shape")) {
    call_language(state_, "set_array_attribute", {object, nb::borrow(name), value});
    return;
  }
  const auto* instance = content_of<Instance>(object);
  if (instance == nullptr || (!is_number(value) && !is_array(value))) {
    throw state_.unsupported(fmt::format("assigning {} to an attribute of {}",
                                         describe_value(state_, value),
                                         describe_value(state_, object)));
  }
  const nb::handle holder = state_.object_of(instance->input);
  language("check_assignable")(holder, name);
  const std::string variable = attribute_variable(instance->input, text);
  if (nb::hasattr(holder, name)) {
    state_.initial_attributes[variable] =
        state_.member(instance->input, Input::Source::Attribute, name);
  }
  if (value.is(value_in(variables_, variable))) return;
  variables_[variable] = value;

  write_journal(state_, state_.journal(instance->input, name).second, value);
}

void Dialect::plain_assign(Node statement) {
  Value value = operand(statement[Field::value]);
  const std::vector<Node> targets = statement.list(Field::targets);
  for (std::size_t k = 0; k + 1 < targets.size(); ++k) assign_owned(targets[k], value);
  assign_owned(targets.back(), std::move(value));
}

void Dialect::annotated_assign(Node statement) {
  if (statement[Field::value])
    assign_owned(statement[Field::target], operand(statement[Field::value]));
}

Value Dialect::update(Syntax op, Value target, Value operand) {
  if (PyList_Check(target.ptr()) && !is_library())
    throw state_.unsupported("updating a list in place");
  if (!is_array(target)) return operate(op, take_all(std::move(target), std::move(operand)));
  return call_language(state_, "update_in_place",
                       take_all(nb::str(spelling(op)), std::move(target), std::move(operand)));
}

void Dialect::augmented_assign(Node statement) {
  const Node target = statement[Field::target];
  const Syntax op = statement[Field::op].kind();
  const auto updated = [&](Value old) {
    return update(op, std::move(old), operand(statement[Field::value]));
  };
  if (target.kind() == Syntax::Name) return assign_owned(target, updated(operand(target)));
  const Value object = operand(target[Field::value]);
  if (target.kind() == Syntax::Attribute) {
    const Value value = updated(attribute(object, target));
    return assign_attribute(object, target.get(Field::attr), value);
  }
  const Value key = operand(target[Field::slice]);
  Value old = subscript(object, key, target);
  if (is_array(object) && !is_basic_key(state_, key) && is_array(old)) {
    // What was read is a copy, so the new elements need not be written into it first.
    Value value = operand(statement[Field::value]);
    value = call_language(state_, "updated_copy",
                          take_all(nb::str(spelling(op)), std::move(old), std::move(value)));
    return assign_item(object, key, std::move(value));
  }
  const bool is_view = is_array(old);
  Value value = updated(std::move(old));
  if (!is_view || PyTuple_Check(object.ptr())) assign_item(object, key, std::move(value));
}

}  // namespace lanewise::frontend::numpy
