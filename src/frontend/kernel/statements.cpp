// A function's body, with `if`, `assert` and `return`.
#include <algorithm>

#include "frontend/kernel/dialect.h"
#include "frontend/kernel/language.h"
#include "frontend/kernel/messages.h"
#include "frontend/kernel/numbers.h"
#include "frontend/kernel/references.h"
#include "frontend/kernel/structs.h"
#include "frontend/record.h"

namespace lanewise::frontend::kernel {

Value Dialect::run(const Values& arguments) {
  const auto here = at(definition_.tree);
  const Override outside_static(state_.is_inside_static, false);
  const Values& names = definition_.parameters;
  for (std::size_t k = 0; k < names.size(); ++k) {
    const bool is_template = is_instance(definition_.annotation(names[k]), language().template_);
    const Value& value = arguments[k];
    if (role_ != Role::Func) {
      variables_.push_back({names[k], value, "a kernel's parameter"});
    } else {
      variables_.push_back({names[k], is_template ? value : storage_for(value, names[k])});
    }
  }

  Value result;
  const auto body = [&] {
    const Flow flow = execute(definition_.tree.list(Field::body));
    const bool gives_value =
        !definition_.annotation(nb::str("return")).is_none() ||
        std::ranges::any_of(returns_, [](const Return& exit) { return !exit.value.is_none(); });
    if (gives_value && (flow == Flow::Continues || returns_.empty())) {
      throw state_
          .error(ErrorKind::Syntax, "'{}' can reach its end without returning a value",
                 definition_.name)
          .help("end it with a `return`");
    }
    return flow;
  };
  end_.enclose(body, [&] {
    Values values;
    for (const Return& exit : returns_) {
      exit.jump->parent->ops.pop_back();
      values.push_back(exit.value);
    }
    result = merge_results(values);
    for (const Return& exit : returns_) exit.jump->parent->ops.push_back(exit.jump);
  });
  if (result.is_valid()) return snapshot(state_, result);
  return returns_.empty() ? nb::none() : returns_.front().value;
}

Value Dialect::merge_structs(const Values& values) {
  const nb::dict expected = members_of(values.front());
  nb::dict merged;
  for (const auto [name, unused] : expected) {
    Values column;
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Override location(state_.location, returns_[k].location);
      column.push_back(matching_members(state_, values[k], expected)[name]);
    }
    merged[name] = merge_results(column);
  }
  const Value type = struct_type_of(values.front());
  const auto has_type = [&](const Value& value) { return struct_type_of(value).is(type); };
  return make_struct(merged, std::ranges::all_of(values, has_type) ? type : nb::none());
}

/// Takes a value from each `return`. Numbers meet in a slot of their common type.
Value Dialect::merge_results(const Values& values) {
  const Value& first = values.front();
  const auto all = [&](const auto& holds) { return std::ranges::all_of(values, holds); };
  if (all([&](const Value& value) { return value.is(first); }) && !holds_symbol(first))
    return first;
  if (all(is_struct)) return merge_structs(values);
  if (all([&](const Value& value) {
        return is_sequence(value) && nb::len(value) == nb::len(first);
      })) {
    Values merged;
    for (std::size_t k = 0; k < nb::len(first); ++k) {
      Values column;
      for (const Value& value : values) column.push_back(value[k]);
      merged.push_back(merge_results(column));
    }
    return PyList_Check(first.ptr()) ? to_list(merged) : to_tuple(merged);
  }

  const auto at_each_return = [&](const auto& build) {
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Override location(state_.location, returns_[k].location);
      const Override lifetimes(state_.frame->lifetimes, returns_[k].lifetimes);
      const ir::Builder::Inside inside(state_.frame->builder, returns_[k].jump->parent);
      build(k);
    }
  };
  ir::Values numbers;
  ir::Type type = ir::DType::U1;
  at_each_return([&](std::size_t k) {
    const bool are_numbers = is_number(values[k]) && is_number(first);
    if (are_numbers) numbers.push_back(to_ir(state_, values[k]));
    if (k == 0 && !are_numbers) return;
    if (!are_numbers || numbers.back()->type.shape() != numbers.front()->type.shape()) {
      throw state_
          .error(ErrorKind::Type, "this returns {}, but an earlier `return` gives {}",
                 describe(values[k]), describe(first))
          .help("returns that are chosen at run time must give numbers of the same shapes");
    }
    type = numbers.back()->type.with_dtype(promote(type.dtype(), numbers.back()->dtype()));
  });
  const Reference slot{.root = state_.builder().slot(type, "result"),
                       .bounds = state_.options.bounds};
  at_each_return([&](std::size_t k) { store(state_, slot, coerce(state_, numbers[k], type)); });
  return state_.symbol(slot);
}

Value Dialect::convert_result(const Value& value, nb::handle annotation) {
  if (annotation.is_none()) return is_struct(value) ? runtime_struct(state_, value) : value;
  if (is_instance(annotation, language().struct_type)) {
    return convert_struct(state_, value, annotation);
  }
  if (PyTuple_Check(annotation.ptr())) {
    if (!is_sequence(value) || nb::len(value) != nb::len(annotation)) {
      throw state_.error(ErrorKind::Type, "the annotation asks for a tuple of {} values",
                         nb::len(annotation));
    }
    Values items = items_of(value);
    for (std::size_t k = 0; k < items.size(); ++k)
      items[k] = convert_result(items[k], annotation[k]);
    return to_tuple(items);
  }
  const bool is_scalar = is_instance(annotation, language().dtype);
  if (!is_scalar && !is_instance(annotation, language().matrix_type)) return value;
  if (role_ == Role::Func && !definition_.is_real && !is_scalar) return value;
  const Value dtype = is_scalar ? nb::borrow(annotation) : Value(annotation.attr("dtype"));
  ir::Value* number =
      dtype.is_none() ? to_ir(state_, value) : to_ir(state_, value, to_dtype(dtype));
  const ir::Shape shape = is_scalar ? ir::Shape{} : shape_of_type(annotation);
  if (is_typed() && number->type.shape() != shape) {
    throw state_.error(ErrorKind::Type, "the {} returns {}, but is annotated with {}",
                       definition_.is_real ? "real_func" : "kernel", describe(value),
                       to_repr(annotation));
  }
  return state_.symbol(number);
}

void Dialect::return_(Node statement) {
  if (std::ranges::any_of(loops_, [](const Loop& loop) { return loop.break_ == nullptr; })) {
    throw state_.error(ErrorKind::Syntax, "cannot return from inside a parallel loop")
        .help("put lw.loop_config(serialize=True) before the loop, or store the result and go on");
  }
  const Node source = statement[Field::value];
  const Value value = source ? snapshot(state_, evaluate(source)) : nb::none();
  const Value annotation = definition_.annotation(nb::str("return"));
  if (is_typed() && annotation.is_none() && !value.is_none()) {
    throw state_
        .error(ErrorKind::Syntax, "a {} that returns a value needs a return annotation",
               definition_.is_real ? "real_func" : "kernel")
        .help(fmt::format("add one, as in `def {}() -> lw.f32:`", definition_.name));
  }
  if (value.is_none() && !annotation.is_none()) {
    throw state_.error(ErrorKind::Syntax, "'{}' must return {}", definition_.name,
                       to_repr(annotation));
  }
  Value converted = convert_result(value, annotation);
  returns_.push_back({std::move(converted), end_.jump(), state_.location, state_.frame->lifetimes});
}

Flow Dialect::block(const std::vector<Node>& statements) {
  return in_block([&] { return execute(statements); });
}

ir::Value* Dialect::condition_of(Node test, const Value& value) {
  const auto here = at(test);
  return to_condition(state_, value);
}

Flow Dialect::if_(Node statement) {
  const Node test = statement[Field::test];
  const Value value = operand(test);
  // A constant condition picks its branch now, but without `lw.static` it still makes loops serial.
  const Override nested(state_.is_nested, state_.is_nested || !is_marked_static(test));
  const bool is_python = is_marked_static(test) && !is_symbol(value);
  if (const std::optional<bool> truth = is_python ? is_true(value) : known_truth(value)) {
    return block(statement.list(*truth ? Field::body : Field::orelse));
  }

  ir::Value* condition = condition_of(test, value);
  Flow flow = Flow::Leaves;
  const auto branch = [&](Field field) {
    return state_.region([&] {
      if (block(statement.list(field)) == Flow::Continues) flow = Flow::Continues;
    });
  };
  ir::Region* then = branch(Field::body);
  ir::Region* otherwise = branch(Field::orelse);
  state_.builder().if_(condition, then, otherwise);
  return flow;
}

void Dialect::assert_(Node statement) {
  const Node test = statement[Field::test];
  const Node explanation = statement[Field::msg];
  const auto check = [&](ir::Value* condition) {
    Message message(state_);
    if (explanation) {
      message.append(operand(explanation));
    } else {
      message.append_text("assertion failed: " + definition_.text_of(test));
    }
    state_.builder().check(condition, message.format(), message.values());
  };
  const auto build = [&] {
    const Value value = operand(test);
    const std::optional<bool> truth = known_truth(value);
    ir::Value* holds = truth ? state_.builder().boolean(*truth) : condition_of(test, value);
    if (!explanation || explanation.kind() == Syntax::Constant) {
      check(holds);
      return;
    }
    const Override nested(state_.is_nested, true);
    ir::Region* failure = state_.region([&] { check(holds); });
    state_.builder().if_(holds, state_.builder().new_region(), failure);
  };
  if (state_.options.debug) {
    build();
  } else {
    // No op adopts this region: the statement is checked for mistakes, and does not run.
    state_.region(build);
  }
}

}  // namespace lanewise::frontend::kernel
