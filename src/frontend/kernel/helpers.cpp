#include "frontend/kernel/helpers.h"

#include <exception>

#include "frontend/kernel/attributes.h"
#include "frontend/kernel/calls.h"
#include "frontend/kernel/members.h"
#include "frontend/kernel/numbers.h"
#include "frontend/kernel/operators.h"
#include "frontend/kernel/references.h"

namespace lanewise::frontend {
namespace {

thread_local kernel::State* current = nullptr;
/// Whether the Python code that is running is a helper's, and not the language's own.
thread_local bool in_helper = false;

}  // namespace

bool is_tracing() { return in_helper; }

namespace kernel {
namespace {

struct Helpers {
  nb::handle run = import_from("lanewise._lang.helpers", "run");
};

/// Does one operation for a proxy.
template <typename Operation>
Value trace(const Operation& operation) {
  if (current == nullptr) {
    throw nb::type_error("a runtime value is used after its kernel was compiled");
  }
  const Override paused(in_helper, false);
  try {
    return operation(*current);
  } catch (const CompileError&) {
    current->helper_fault = std::current_exception();
    throw;
  }
}

Value trace_call(const Value& function, const nb::tuple& arguments, const nb::dict& keywords) {
  return trace([&](State& state) {
    const Callee callee(state, function);
    if (callee.takes_references()) {
      return call_value(state, callee, {items_of(arguments), keywords}, false);
    }
    return call_value(
        state, callee,
        {items_of(snapshot(state, arguments)), nb::borrow<nb::dict>(snapshot(state, keywords))},
        false);
  });
}

/// `op` is an operator's node in Python's `ast`.
Value trace_operator(const Value& op, const nb::tuple& operands) {
  return trace([&](State& state) {
    const Syntax kind = Node(op).kind();
    ir::Value* first = to_ir(state, operands[0]);
    return state.symbol(operands.size() == 1
                            ? apply_unary(state, kind, first)
                            : apply_binary(state, kind, first, to_ir(state, operands[1])));
  });
}

Value trace_item(const Value& object, const Value& index) {
  return trace([&](State& state) {
    return subscript_of(state, object, snapshot(state, index), state.location.node);
  });
}

Value trace_attribute(const Value& object, const nb::str& name) {
  return trace(
      [&](State& state) { return get_attribute(state, object, name, state.location.node); });
}

Value trace_assign(const Value& target, const Value& value) {
  return trace([&](State& state) {
    overwrite(state, target, value);
    return nb::none();
  });
}

/// What a proxy holds so that it behaves as Python's numbers and our host matrices do: a scalar is
/// a value, and a vector or matrix is a place.
Value trace_hold(const Value& symbol) {
  return trace([&](State& state) {
    if (!as_symbol(symbol)->type.is_aggregate()) return snapshot(state, symbol);
    const auto* number = state.get<ir::Value*>(symbol);
    if (number == nullptr || (*number)->type.shape().size() == 0) return symbol;
    return state.symbol(declare(state, *number));
  });
}

}  // namespace

Translating::Translating(State& state) : state_(current, &state), is_tracing_(in_helper, false) {}

Value call_helper(State& state, const Value& function, const Arguments& arguments) {
  const nb::handle run = imported<Helpers>().run;
  const Override fault(state.helper_fault, std::exception_ptr());
  Value result;
  try {
    const Override tracing(in_helper, true);
    result = run(function, to_tuple(arguments.positional), arguments.keywords);
  } catch (const nb::python_error& raised) {
    // Python's copy of a compile error would be reported inside a second one.
    const Value compile_error =
        nb::module_::import_("lanewise._errors").attr("LanewiseCompilationError");
    if (state.helper_fault && raised.matches(compile_error)) {
      std::rethrow_exception(state.helper_fault);
    }
    throw;
  }
  return snapshot(state, result);
}

void bind_helpers(nb::module_& module) {
  using namespace nb::literals;
  module.def("is_tracing", is_tracing, "Whether a kernel that is being compiled called this code.");
  module.def("trace_call", trace_call, "function"_a, "arguments"_a, "keywords"_a);
  module.def("trace_operator", trace_operator, "op"_a, "operands"_a);
  module.def("trace_item", trace_item, "object"_a, "index"_a.none());
  module.def("trace_attribute", trace_attribute, "object"_a, "name"_a);
  module.def("trace_assign", trace_assign, "target"_a, "value"_a.none());
  module.def("trace_hold", trace_hold, "symbol"_a);
}

}  // namespace kernel
}  // namespace lanewise::frontend
