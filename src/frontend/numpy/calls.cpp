#include "frontend/numpy/calls.h"

#include <algorithm>

#include "frontend/numpy/dialect.h"

namespace lanewise::frontend::numpy {
namespace {

/// Mirrors `lanewise._native.registry.Action`.
enum class Action : std::uint8_t { Walk, Primitive, Run, Mutate, Refuse };

Value inline_call(State& state, nb::handle original, Arguments arguments) {
  const Definition& callee = state.definition(original, is_true(original.attr("is_library")));
  if (!callee.is_library && state.activation->is_within(callee)) {
    throw state.unsupported("recursion").help("use a loop");
  }
  state.count_expansion();
  Values bound = bind_arguments(state, callee.function, arguments);
  arguments = {};
  const Location caller = state.location;
  try {
    return Dialect(state, callee).run(std::move(bound));
  } catch (CompileError& error) {
    if (!callee.is_library) {
      error.called_from(caller.definition->span_of(caller.node), caller.definition->name);
    }
    throw;
  }
}

}  // namespace

Value call_value(State& state, Value callee, Arguments arguments) {
  Values& positional = arguments.positional;
  if (PyMethod_Check(callee.ptr())) {
    positional.insert(positional.begin(), nb::borrow(PyMethod_GET_SELF(callee.ptr())));
    callee = nb::borrow(PyMethod_GET_FUNCTION(callee.ptr()));
  } else if (const auto* instance = content_of<Instance>(callee)) {
    positional.insert(positional.begin(), callee);
    callee = state.object_of(instance->input).type().attr("__call__");
  }
  if (as_dynamic(callee) != nullptr)
    throw state.fault(PyExc_TypeError, "a number or an array is not callable");
  const bool is_static =
      std::ranges::none_of(positional, holds_dynamic) && !holds_dynamic(arguments.keywords);
  const Value plan = language("dispatch")(callee, is_static);
  const Value target = plan[1];
  const Values leading = items_of(plan[2]);
  positional.insert(positional.begin(), leading.begin(), leading.end());
  switch (static_cast<Action>(nb::cast<int>(plan[0]))) {
    case Action::Walk:
      return inline_call(state, target, std::move(arguments));
    case Action::Primitive:
      return call_primitive(state, to_text(target), positional);
    case Action::Mutate:
      require_mutable(state, target.attr("__self__"));
      [[fallthrough]];
    case Action::Run:
      return checked(
          PyObject_Call(target.ptr(), to_tuple(positional).ptr(), arguments.keywords.ptr()));
    case Action::Refuse:
      break;
  }
  throw state.unsupported(to_text(target)).help("docs/native.md lists the supported functions");
}

Value call_language(State& state, const char* name, Values arguments) {
  return call_value(state, language(name), {std::move(arguments)});
}

void require_mutable(State& state, nb::handle container) {
  if (state.activation->is_library()) return;
  if (state.is_global(container) ||
      is_true(
          language("is_shared")(container, state.activation->function(), state.argument_lists))) {
    throw state.unsupported("changing a list or dict that the function did not make")
        .help("use an array");
  }
  if (state.z.scopes.size() > 1) {
    throw state.unsupported("changing a list or dict in a loop or branch").help("use an array");
  }
}

}  // namespace lanewise::frontend::numpy
