#include "frontend/kernel/calls.h"

#include <algorithm>

#include "frontend/kernel/funcs.h"
#include "frontend/kernel/language.h"
#include "frontend/kernel/members.h"
#include "frontend/kernel/references.h"

namespace lanewise::frontend::kernel {
namespace {

/// Null if the table, which is keyed by `id`, lacks the object.
nb::handle find_by_identity(nb::handle table, nb::handle object) {
  return PyDict_GetItem(table.ptr(), checked(PyLong_FromVoidPtr(object.ptr())).ptr());
}

/// The object whose built-in method this is, such as the list of `items.append`. May be null.
nb::handle builtin_owner(nb::handle function) {
  return PyCFunction_Check(function.ptr()) ? PyCFunction_GET_SELF(function.ptr()) : nullptr;
}

Value call_python(nb::handle function, const Arguments& arguments) {
  return checked(PyObject_Call(function.ptr(), to_tuple(arguments.positional).ptr(),
                               arguments.keywords.ptr()));
}

bool are_static(const Arguments& arguments) {
  return std::ranges::none_of(arguments.positional, holds_symbol) &&
         !holds_symbol(arguments.keywords);
}

/// Python code runs once, now. Outside `lw.static`, its author may expect it to run at each launch.
void check_python_call(State& state, const Callee& callee) {
  if (!PyFunction_Check(callee.function.ptr())) return;
  const std::string name = to_text(callee.function.attr("__name__"));

  const std::string module = to_text(callee.function.attr("__module__")) + '.';
  if (module.starts_with("lanewise._lang.") || module == "lanewise.types.") return;
  if (module.starts_with("lanewise.")) {
    throw state.error(ErrorKind::Syntax, "{}() can be called only from Python", name);
  }
  state.warn(
      fmt::format("'{}' is a plain Python function, so it runs once, at compile time; "
                  "decorate it with @lw.func, or call it inside lw.static()",
                  name));
}

[[noreturn]] void refuse_python_call(State& state, const Value& function) {
  if (PyCallable_Check(function.ptr()) == 0) {
    throw state.error(ErrorKind::Type, "{} cannot be called", describe(function));
  }
  const std::string name = to_text(nb::getattr(function, "__name__", nb::repr(function)));
  const bool has_twin = nb::hasattr(nb::module_::import_("lanewise.math"), name.c_str());
  throw state
      .error(ErrorKind::Type,
             "calling the plain Python function '{}' with runtime values is not supported yet",
             name)
      .help(has_twin && !PyFunction_Check(function.ptr())
                ? fmt::format("use lw.math.{}", name)
                : "decorate it with @lw.func, or pass only static values");
}

}  // namespace

Callee::Callee(Context& context, const Value& written) : written(written), function(written) {
  const Language& known = language();
  if (PyMethod_Check(written.ptr())) {
    function = nb::borrow(PyMethod_GET_FUNCTION(written.ptr()));
    self = nb::borrow(PyMethod_GET_SELF(written.ptr()));
  } else if (is_instance(written, known.dtype) || is_instance(written, known.matrix_type)) {
    function = written.type().attr("__call__");
    self = written;
  } else if (const nb::handle owner = builtin_owner(written)) {
    if (is_sequence(owner) || PyDict_Check(owner.ptr())) role = Role::Transparent;
    if (PyUnicode_Check(owner.ptr()) && to_text(written.attr("__name__")) == "format") {
      function = nb::borrow(known.format_method);
      self = nb::borrow(owner);
    }
  }
  if (const nb::handle substitute = find_by_identity(known.substitutes, function)) {
    function = nb::borrow(substitute);
  }

  if (is_instance(function, known.func)) {
    role = Role::Func;
  } else if (const nb::handle given = find_by_identity(known.roles, function)) {
    const std::string name = to_text(given);
    role = name == "library"       ? Role::Library
           : name == "transparent" ? Role::Transparent
           : name == "iterating"   ? Role::Iterating
                                   : Role::Intrinsic;
    if (role == Role::Intrinsic) intrinsic = &intrinsic_named(name);
  } else if (nb::hasattr(function, "_definition")) {
    throw context.error(ErrorKind::Syntax, "a kernel cannot call another kernel")
        .help("decorate the callee with @lw.func, or call both from Python");
  }
}

bool Callee::takes_references() const {
  return role == Role::Func || (intrinsic != nullptr && intrinsic->kind == Intrinsic::Kind::Refers);
}

bool Callee::is_static() const { return intrinsic == &intrinsic_named("static"); }

Value call_value(State& state, const Callee& callee, Arguments arguments, bool prefer_python) {
  using Role = Callee::Role;
  const bool is_python = prefer_python || callee.role == Role::Python;
  if (is_python && !callee.takes_references() && !holds_symbol(callee.written) &&
      are_static(arguments)) {
    if (!prefer_python) check_python_call(state, callee);
    return call_python(callee.written, arguments);
  }
  if (callee.self) {
    const Value self = callee.takes_references() ? callee.self : snapshot(state, callee.self);
    arguments.positional.insert(arguments.positional.begin(), self);
  }
  switch (callee.role) {
    case Role::Func:
      return call_func(state, state.definition(callee.function.attr("_func_definition")),
                       arguments);
    case Role::Library:
      return call_library(
          state, state.definition(language().library_definition(callee.function), true), arguments);
    case Role::Intrinsic: {
      const Values bound = bind_arguments(state, callee.function, arguments);
      if (callee.intrinsic->kind == Intrinsic::Kind::Folds && are_static(arguments)) {
        return call_python(callee.function, arguments);
      }
      return callee.intrinsic->translate(state, bound);
    }
    case Role::Iterating:
      for (Value& argument : arguments.positional) {
        const Symbol* symbol = as_symbol(argument);
        if (symbol && symbol->type.is_aggregate()) argument = items_of_aggregate(state, argument);
      }
      return call_python(callee.function, arguments);
    case Role::Transparent:
      return call_python(callee.function, arguments);
    case Role::Python:
      break;
  }
  refuse_python_call(state, callee.function);
}

}  // namespace lanewise::frontend::kernel
