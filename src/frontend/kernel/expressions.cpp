#include "frontend/kernel/calls.h"
#include "frontend/kernel/dialect.h"
#include "frontend/kernel/language.h"
#include "frontend/kernel/members.h"
#include "frontend/kernel/numbers.h"
#include "frontend/kernel/operators.h"
#include "frontend/kernel/references.h"

namespace lanewise::frontend::kernel {
namespace {

bool is_runtime_f64(nb::handle value) {
  const Symbol* symbol = as_symbol(value);
  return symbol != nullptr && symbol->type.dtype() == ir::DType::F64;
}

/// Whether an operator has to build IR. One on two lists, say, joins them by Python's rules.
bool needs_ir(Context& context, const Value& a, const Value& b) {
  if (is_symbol(a) || is_symbol(b)) return true;
  if (is_static_scalar(a) && is_static_scalar(b)) return false;
  const auto is_mixed = [&](const Value& number, const Value& other) {
    if (is_static_matrix(number) && holds_symbol(other)) return true;
    // Python would quietly answer `field == 0`, whose author forgot the index.
    return is_number(number) && is_storage(context, other);
  };
  return is_mixed(a, b) || is_mixed(b, a);
}

}  // namespace

Value Dialect::read(const Value& value) {
  const auto* reference = state_.get<Reference>(value);
  return reference == nullptr ? value : state_.symbol(load(state_, *reference));
}

Value Dialect::iterable(const Value& value) {
  return is_symbol(value) ? items_of_aggregate(state_, value) : value;
}

std::optional<bool> Dialect::known_truth(const Value& condition) const {
  if (is_symbol(condition)) return std::nullopt;
  if (is_inside_static_ || is_static_scalar(condition)) return is_true(condition);
  // Python's idea of the truth of a matrix or an array is not what the author means.
  if (is_static_matrix(condition) || state_.array_type(condition) != nullptr) return std::nullopt;
  return is_true(condition);
}

Value Dialect::unary(Syntax op, const Value& x) {
  const bool is_static = op == Syntax::Not ? known_truth(x).has_value() : !is_symbol(x);
  if (is_static) return fold_unary(op, x);
  return state_.symbol(apply_unary(state_, op, to_ir(state_, x)));
}

Value Dialect::binary(Syntax op, const Value& a, const Value& b) {
  if (op == Syntax::Mod && PyUnicode_Check(a.ptr()) && holds_symbol(b)) {
    return language().percent(a, b);
  }
  const bool is_identity = op == Syntax::Is || op == Syntax::IsNot;
  const bool is_membership = op == Syntax::In || op == Syntax::NotIn;
  const bool has_none = a.is_none() || b.is_none();
  const bool is_static =
      is_identity || is_membership ? !is_symbol(a) && !is_symbol(b) : !needs_ir(state_, a, b);
  if (is_static || (is_identity && (has_none || role_ == Role::Library))) {
    return fold_binary(op, a, b);
  }
  if (is_identity || is_membership) {
    throw state_.error(ErrorKind::Syntax, "`{}` works only on static values", spelling(op))
        .help("compare runtime values with == or !=");
  }
  // The standard library's constants keep their digits beside an f64, whatever the default.
  const auto convert = [&](const Value& x, const Value& other) {
    const bool is_exact = role_ == Role::Library && is_runtime_f64(other) && is_static_scalar(x);
    return is_exact && PyFloat_Check(x.ptr()) ? literal(state_, x, ir::DType::F64)
                                              : to_ir(state_, x);
  };
  ir::Value* left = convert(a, b);
  return state_.symbol(apply_binary(state_, op, left, convert(b, a)));
}

Value Dialect::choose(ir::Value* condition, const Lazy& then, const Lazy& otherwise) {
  const Override nested(state_.is_nested, true);
  ir::Values values;
  std::vector<ir::Region*> arms;
  for (const Lazy* arm : {&then, &otherwise}) {
    arms.push_back(state_.region([&] { values.push_back(to_ir(state_, (*arm)())); }));
  }
  const ir::Type type = common_type(state_, values);
  for (std::size_t k = 0; k < arms.size(); ++k) {
    const ir::Builder::Inside inside(state_.builder(), arms[k]);
    arms[k]->yields = {coerce(state_, values[k], type)};
  }
  return state_.symbol(state_.builder().if_(condition, arms[0], arms[1])->result());
}

Value Dialect::logical(Syntax op, const Value& left, const Lazy& right) {
  const bool is_and = op == Syntax::And;
  const bool short_circuits = state_.options.short_circuit_operators || is_inside_static_;
  if (const std::optional<bool> truth = known_truth(left)) {
    if (*truth == is_and) return right();
    if (!short_circuits) right();
    return left;
  }
  ir::Value* first = to_ir(state_, left);
  if (first->type.is_aggregate() || !short_circuits) {
    ir::Value* second = to_ir(state_, right());
    return state_.symbol(
        apply_select(state_, first, is_and ? second : first, is_and ? first : second));
  }
  const Lazy decided = [&] { return first->dtype() == ir::DType::U1 ? nb::bool_(!is_and) : left; };
  return choose(to_condition(state_, left), is_and ? right : decided, is_and ? decided : right);
}

Value Dialect::conditional(Node expression) {
  const Node test = expression[Field::test];
  const Value condition = operand(test);
  if (const std::optional<bool> truth = known_truth(condition)) {
    const Node arm = expression[*truth ? Field::body : Field::orelse];
    Value value = evaluate(arm);
    last_static_ = is_marked_static(arm) ? expression : Node();
    return value;
  }
  return choose(
      condition_of(test, condition), [&] { return operand(expression[Field::body]); },
      [&] { return operand(expression[Field::orelse]); });
}

Value Dialect::attribute(const Value& object, Node expression) {
  return attribute_of(state_, object, expression.get(Field::attr),
                      visible(expression[Field::value]));
}

Value Dialect::subscript(const Value& object, const Value& index, Node expression) {
  return subscript_of(state_, object, index, visible(expression[Field::value]));
}

Value Dialect::call(Node expression) {
  const Callee callee(state_, evaluate(expression[Field::func]));
  const bool is_static = callee.is_static();
  const Override inside(is_inside_static_, is_inside_static_ || is_static);
  Arguments arguments = evaluate_arguments(expression, callee.takes_references());
  Value result = call_value(state_, callee, std::move(arguments), is_inside_static_);
  last_static_ = is_static ? expression : Node();
  return result;
}

Value Dialect::formatted(const nb::list& pieces) { return language().text(pieces); }

}  // namespace lanewise::frontend::kernel
