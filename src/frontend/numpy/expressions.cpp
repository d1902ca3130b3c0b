// Operators, attributes, subscripts and calls.
#include <algorithm>
#include <utility>

#include "frontend/numpy/calls.h"
#include "frontend/numpy/dialect.h"
#include "frontend/numpy/elementwise.h"
#include "frontend/numpy/fusion.h"
#include "frontend/numpy/indexing.h"
#include "frontend/numpy/scalars.h"

namespace lanewise::frontend::numpy {
namespace {

constexpr const char* kChoice = ".choice";

const char* name_of(Syntax op) {
  static const std::map<Syntax, const char*> names{
      {Syntax::UAdd, "+x"}, {Syntax::USub, "-x"}, {Syntax::Eq, "=="}, {Syntax::NotEq, "!="},
      {Syntax::Lt, "<"},    {Syntax::LtE, "<="},  {Syntax::Gt, ">"},  {Syntax::GtE, ">="}};
  const auto found = names.find(op);
  return found == names.end() ? spelling(op) : found->second;
}

/// Whether Python's own operator gives the right answer now. NumPy's scalars might warn.
bool is_foldable(const Value& value) {
  return !holds_dynamic(value) && (is_weak(value) || !is_number(value));
}

bool is_python(State& state, const Value& value, ir::DType dtype) {
  return is_weak(value) && code_of(state, value) == type_code(dtype, true);
}

/// Whether a number may be so large that ints near it differ from their floats.
bool may_be_large(State& state, const Value& value) {
  if (as_dynamic(value) == nullptr) return is_true(language("is_large")(value));
  if (!is_python(state, value, ir::DType::I64)) return true;
  constexpr std::int64_t kSmall = std::int64_t{1} << 40;
  const Int number = to_int(state, value);
  return !state.z.holds(kSmall - number) || !state.z.holds(number + kSmall);
}

/// Whether an operator on Python's numbers could go wrong by first making an int a float.
bool needs_exact_ints(State& state, Syntax op, const Values& operands) {
  const auto count = [&](ir::DType dtype) {
    return std::ranges::count_if(operands,
                                 [&](const Value& x) { return is_python(state, x, dtype); });
  };
  const auto is_large = [&](const Value& value) { return may_be_large(state, value); };
  if (op == Syntax::Div)
    return count(ir::DType::I64) == 2 && std::ranges::any_of(operands, is_large);
  return op >= Syntax::Eq && op <= Syntax::GtE && count(ir::DType::I64) == 1 &&
         count(ir::DType::F64) == 1 && std::ranges::all_of(operands, is_large);
}

}  // namespace

Value Dialect::iterable(const Value& value) {
  return is_sequence(value) ? value : call_language(state_, "unrolled", {value});
}

Value Dialect::operate(Syntax op, Values operands) {
  const auto is_arithmetic = [](const Value& value) { return is_number(value) || is_array(value); };
  const bool is_static = std::ranges::all_of(operands, is_foldable);
  const bool builds_sequence = (op == Syntax::Add || op == Syntax::Mult) &&
                               std::ranges::any_of(operands, is_sequence) &&
                               std::ranges::none_of(operands, is_array);
  const bool divides = op == Syntax::Div || op == Syntax::FloorDiv || op == Syntax::Mod;
  // Code that divides by a constant zero may never run.
  if (builds_sequence ||
      (is_static && !(divides && is_number(operands[0]) && !is_true(operands[1])))) {
    return operands.size() == 1 ? fold_unary(op, operands[0])
                                : fold_binary(op, operands[0], operands[1]);
  }
  const bool is_container_test =
      op == Syntax::In || op == Syntax::NotIn ||
      ((op == Syntax::Eq || op == Syntax::NotEq) && !std::ranges::all_of(operands, is_arithmetic));
  if (is_container_test) {
    return call_language(state_, "compare_objects",
                         {nb::str(name_of(op)), operands[0], operands[1]});
  }
  const auto is_python_complex = [&](const Value& value) {
    return is_complex(type_from_code(code_of(state_, value)));
  };
  if (op >= Syntax::Lt && op <= Syntax::GtE && std::ranges::all_of(operands, is_weak) &&
      std::ranges::any_of(operands, is_python_complex)) {
    throw state_.fault(PyExc_TypeError, "Python's complex numbers have no order");
  }
  const Value function = language("find_operator")(
      name_of(op), std::ranges::all_of(operands, is_weak), needs_exact_ints(state_, op, operands));
  if (PyFunction_Check(function.ptr())) return call_value(state_, function, {std::move(operands)});
  Value result = apply_ufunc(state_, function, std::move(operands), {.is_operator = true});
  // Where extents cancel or a comparison is settled, the library's tests become static.
  const auto* number = content_of<Number>(result);
  if (number == nullptr || !number->is_weak || !is_library()) return result;
  if (number->value->type == ir::DType::I64) return from_int(state_, state_.z.of(number->value));
  if (number->value->type != ir::DType::U1) return result;
  const auto known = state_.z.decide(number->value);
  return known ? nb::bool_(*known) : result;
}

Value Dialect::unary(Syntax op, const Value& x) {
  if (op != Syntax::Not) return operate(op, {x});
  ir::Value* truth = truth_of(state_, x);
  if (const auto known = truth->constant_int()) return nb::bool_(*known == 0);
  return make_dynamic(Number{state_.builder().apply(ir::Opcode::Not, {truth}), true});
}

Value Dialect::binary(Syntax op, const Value& a, const Value& b) {
  if (op != Syntax::Is && op != Syntax::IsNot) return operate(op, {a, b});
  if (a.is(b) || a.is_none() || b.is_none() || (!holds_dynamic(a) && !holds_dynamic(b))) {
    return fold_binary(op, a, b);
  }
  const bool is_undecided = (is_array(a) && is_array(b)) || (is_number(a) && is_number(b));
  if (!is_undecided) return fold_binary(op, a, b);
  return call_language(state_, "compare_identities", {a, b, nb::bool_(op == Syntax::Is)});
}

Value Dialect::choose(ir::Value* condition, const Lazy& then, const Lazy& otherwise) {
  if (const auto known = condition->constant_int()) return *known != 0 ? then() : otherwise();
  const auto walk = [&](const Lazy& arm) {
    return [&] {
      Value value = arm();
      variables_[kChoice] = std::move(value);
      return Flow::Continues;
    };
  };
  const Override nothing_ends(uses_left_, {});
  branch(condition, walk(then), walk(otherwise));
  if (!variables_.contains(kChoice)) throw Unreachable();
  return variables_.extract(kChoice).mapped();
}

Value Dialect::logical(Syntax op, const Value& left, const Lazy& right) {
  const bool is_and = op == Syntax::And;
  ir::Value* condition = truth_of(state_, left);
  ir::Value* second = nullptr;
  const Lazy keep = [&] { return left; };
  const Lazy go_on = [&] {
    Value value = right();
    if (const auto* number = content_of<Number>(value)) second = state_.z.canonical(number->value);
    return value;
  };
  Value result = is_and ? choose(condition, go_on, keep) : choose(condition, keep, go_on);
  if (const auto* number = content_of<Number>(result);
      number != nullptr && !condition->constant()) {
    for (ir::Value* part : {condition, second}) {
      if (part != nullptr && part->type == ir::DType::U1)
        state_.z.imply(number->value, is_and, part);
    }
  }
  return result;
}

Value Dialect::conditional(Node expression) {
  return choose(
      truth_of(state_, operand(expression[Field::test])),
      [&] { return operand(expression[Field::body]); },
      [&] { return operand(expression[Field::orelse]); });
}

Value Dialect::instance_attribute(const Value& object, nb::handle name) {
  const int input = content_of<Instance>(object)->input;
  if (Value assigned = value_in(variables_, attribute_variable(input, to_text(name))))
    return assigned;
  const Value found = language("find_member")(state_.object_of(input), name);
  if (found.is_none()) return state_.member(input, Input::Source::Attribute, name);
  return is_true(found[1]) ? call_value(state_, found[0], {{object}})
                           : bind_method(found[0], object);
}

Value Dialect::attribute(const Value& object, Node expression) {
  const nb::handle name = expression.get(Field::attr);
  const Value holder = read(object);
  if (content_of<Instance>(holder) != nullptr) return instance_attribute(holder, name);
  if (!is_array(holder) && !is_number(holder)) {
    Value value = nb::getattr(holder, name);
    const Value names = is_library() ? nb::none() : language("watched_names")(holder, name);
    if (!names.is_none()) state_.watch(names, name, value);
    if (!is_library() && PyDict_Check(holder.ptr()) && state_.is_global(holder)) {
      state_.watch(holder, {}, holder.attr("copy")());
    }
    return value;
  }
  const std::string text = to_text(name);
  if (is_weak(holder) && !is_library()) {  // The library treats Python's numbers as NumPy's.
    nb::getattr(language("class_of")(code_of(state_, holder))(), name);
  }
  if (text == "ndim") return nb::int_(rank_of(state_, holder));
  if (text == "dtype") return language("dtype_of")(code_of(state_, holder));
  if (text == "shape") {
    return is_number(holder) ? nb::tuple() : from_ints(state_, view_of(state_, holder).shape);
  }
  const Value found = language("find_array_attribute")(name);
  if (found.is_none()) throw state_.unsupported(fmt::format("the array attribute '{}'", text));
  return is_true(found[1]) ? call_value(state_, found[0], {{holder}})
                           : bind_method(found[0], holder);
}

Value Dialect::subscript(const Value& object, const Value& index, Node /*expression*/) {
  if (const auto* instance = content_of<Instance>(object)) {
    if (PyDict_Check(state_.object_of(instance->input).ptr()) && !holds_dynamic(index)) {
      return state_.member(instance->input, Input::Source::Entry, index);
    }
    throw state_.unsupported("subscripting " + describe_value(state_, object));
  }
  if (is_array(object)) {
    if (!is_basic_key(state_, index)) return call_language(state_, "get_advanced", {object, index});
    const View whole = view_of(state_, object);
    const View view = apply_key(state_, whole, index);
    if (!names_one_element(whole, index)) return make_dynamic(view);
    return make_dynamic(Number{load(state_, view, {})});
  }
  const bool is_plain =
      is_sequence(object) || PyDict_Check(object.ptr()) || PyUnicode_Check(object.ptr());
  if (!is_plain || holds_dynamic(index)) return call_language(state_, "get_item", {object, index});
  Value item = object[index];
  if (!is_library() && PyDict_Check(object.ptr()) &&
      (state_.is_global(object) ||
       is_true(language("is_shared")(object, function(), nb::list())))) {
    state_.watch(object, index, item);
  }
  return item;
}

Value Dialect::call(Node expression) {
  Value callee = operand(expression[Field::func]);
  Arguments arguments = evaluate_arguments(expression, /*keep_references=*/false);
  return call_value(state_, std::move(callee), std::move(arguments));
}

Value Dialect::formatted(const nb::list& /*pieces*/) {
  throw state_.unsupported("formatting a runtime value");
}

}  // namespace lanewise::frontend::numpy
