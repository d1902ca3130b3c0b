#include "frontend/kernel/builtins.h"

#include <string>
#include <utility>

#include "frontend/kernel/attributes.h"
#include "frontend/kernel/messages.h"

namespace lanewise::frontend::kernel {

Value builtin_len(State& state, const Values& arguments) {
  const Symbol* symbol = as_symbol(arguments[0]);
  if (symbol == nullptr) return nb::int_(nb::len(arguments[0]));
  if (symbol->type.is_aggregate()) return nb::int_(symbol->type.shape().rows);
  CompileError error = state.error(ErrorKind::Type, "{} has no len()", describe(symbol->type));
  throw symbol->type.is_array() ? std::move(error).help("use .shape[0]") : std::move(error);
}

Value builtin_isinstance(State& /*state*/, const Values& arguments) {
  const Symbol* symbol = as_symbol(arguments[0]);
  if (symbol == nullptr) return nb::bool_(nb::isinstance(arguments[0], arguments[1]));
  return nb::module_::import_("lanewise._lang.python_builtins")
      .attr("is_runtime_instance")(symbol->type.is_array(), symbol->type.shape().rank,
                                   arguments[1]);
}

Value builtin_print(State& state, const Values& arguments) {
  const auto text_or = [&](const Value& given, const char* otherwise) {
    if (given.is_none()) return std::string(otherwise);
    if (PyUnicode_Check(given.ptr())) return to_text(given);
    throw state.error(ErrorKind::Type, "`sep` and `end` must be strings, not {}", describe(given));
  };
  const std::string separator = text_or(arguments[0], " ");
  const Values values = items_of(arguments[2]);
  Message message(state);
  for (const Value& value : values) {
    if (&value != values.data()) message.append_text(separator);
    message.append(value);
  }
  message.append_text(text_or(arguments[1], "\n"));
  state.builder().print(message.format(), message.values());
  return nb::none();
}

Value builtin_getattr(State& state, const Values& arguments) {
  const Values fallback = items_of(arguments[2]);
  const bool is_python = !is_symbol(arguments[0]);
  if (is_python && !fallback.empty() && !nb::hasattr(arguments[0], arguments[1]))
    return fallback[0];
  return get_attribute(state, arguments[0], nb::cast<nb::str>(arguments[1]), state.location.node);
}

}  // namespace lanewise::frontend::kernel
