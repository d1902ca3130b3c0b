// `raise` and `assert`, and their messages.
#include <algorithm>
#include <utility>

#include "frontend/numpy/dialect.h"
#include "frontend/numpy/scalars.h"

namespace lanewise::frontend::numpy {
namespace {

using ir::DType;

void append_value(State& state, const Value& value, std::string& format, ir::Values& values) {
  if (PyTuple_Check(value.ptr()) && holds_dynamic(value)) {
    format += "(";
    for (const char* separator = ""; const Value& item : items_of(value)) {
      format += std::exchange(separator, ", ");
      append_value(state, item, format, values);
    }
    format += nb::len(value) == 1 ? ",)" : ")";
  } else if (const auto* number = content_of<Number>(value);
             number != nullptr && !is_complex(number->value->type)) {
    const bool is_real = is_float(number->value->dtype());
    const char* integer_format = number->value->dtype() == DType::U64 ? "%u" : "%d";
    format += is_real ? "%g" : integer_format;
    values.push_back(convert(state, number->value, is_real ? DType::F64 : DType::I64));
  } else {
    format += (Message() << (as_dynamic(value) != nullptr ? describe_value(state, value)
                                                          : to_text(value)))
                  .format;
  }
}

}  // namespace

void Dialect::fail_unless(ir::Value* condition, nb::handle exception, Node message) {
  std::string format;
  ir::Values values;
  if (message) {
    const bool is_joined = message.kind() == Syntax::JoinedStr;
    for (const Node part : is_joined ? message.list(Field::values) : std::vector{message}) {
      const bool is_field = part.kind() == Syntax::FormattedValue;
      Value value = operand(is_field ? part[Field::value] : part);
      if (is_field && part.integer(Field::conversion) == 'r' && !holds_dynamic(value))
        value = nb::repr(value);
      append_value(state_, value, format, values);
    }
  }
  // A mismatch of sizes in a loop or branch may never be reached. One of types is always reported.
  const bool is_of_types = PyErr_GivenExceptionMatches(exception.ptr(), PyExc_TypeError) != 0;
  if (is_library() && condition->constant() &&
      state_.z.scopes.size() == (is_of_types ? depth_ : 1)) {
    std::vector<Word> words;
    for (const ir::Value* value : values)
      words.push_back(value->constant().value_or(ir::Scalar{}).bits);
    if (std::ranges::all_of(values,
                            [](const ir::Value* value) { return value->constant().has_value(); })) {
      throw state_.fault(exception, format_words(format, words.data()));
    }
  }
  state_.check(condition, exception, std::move(format), std::move(values), !is_library());
}

void Dialect::raise_(Node statement, ir::Value* unless) {
  const Node raised = statement[Field::exc];
  const bool is_call = raised && raised.kind() == Syntax::Call;
  const std::vector<Node> arguments = is_call ? raised.list(Field::args) : std::vector<Node>{};
  const Value exception = !raised ? nb::none() : operand(is_call ? raised[Field::func] : raised);
  if (!PyExceptionClass_Check(exception.ptr()) || arguments.size() > 1 ||
      (is_call && !raised.list(Field::keywords).empty())) {
    throw state_.unsupported("this form of `raise`").help("raise a class, with at most a message");
  }
  fail_unless(unless, exception, arguments.empty() ? Node() : arguments[0]);
}

void Dialect::assert_(Node statement) {
  ir::Value* condition = truth_of(state_, operand(statement[Field::test]));
  if (condition->constant_int() == 1) return;
  const Override nothing_ends(uses_left_, {});
  ir::Region* failure = state_.builder().new_region();
  state_.inside({failure}, [&] {
    const Variables before = variables_;
    try {
      fail_unless(state_.builder().boolean(false), PyExc_AssertionError, statement[Field::msg]);
    } catch (const Unreachable&) {  // The message raises, which ends only the path that fails.
      variables_ = before;
    }
  });
  state_.builder().if_(condition, state_.builder().new_region(), failure);
  state_.z.learn(condition, true);
}

}  // namespace lanewise::frontend::numpy
