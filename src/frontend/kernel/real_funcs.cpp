#include "frontend/kernel/real_funcs.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <vector>

#include "frontend/kernel/language.h"
#include "frontend/kernel/numbers.h"
#include "frontend/record.h"

namespace lanewise::frontend::kernel {
namespace {

/// Of a scalar, vector or matrix type. A struct's member may still be written `int` or `float`.
ir::Type type_of(nb::handle written) {
  const Value annotation = language().resolve(written);
  if (is_instance(annotation, language().dtype)) return to_dtype(annotation);
  return {to_dtype(annotation.attr("dtype")), shape_of_type(annotation)};
}

/// A value with the structure and types of what a function so annotated returns.
Value model_of(State& state, nb::handle annotation) {
  if (annotation.is_none()) return nb::none();
  if (PyTuple_Check(annotation.ptr())) {
    Values items;
    for (const nb::handle item : annotation) items.push_back(model_of(state, item));
    return to_tuple(items);
  }
  if (!is_instance(annotation, language().struct_type)) {
    return state.symbol(state.builder().zero(type_of(annotation)));
  }
  nb::dict members;
  for (const auto [name, type] : nb::borrow<nb::dict>(annotation.attr("members"))) {
    members[name] = model_of(state, type);
  }
  return make_struct(members, annotation);
}

bool refers_to(State& state, const Value& value, nb::handle type) {
  if (is_instance(type, language().struct_type)) {
    const auto members = nb::borrow<nb::dict>(type.attr("members"));
    if (!is_struct(value) || members_of(value).size() != members.size()) return false;
    for (const auto [name, member] : members_of(value)) {
      if (!members.contains(name) || !refers_to(state, nb::borrow(member), members[name]))
        return false;
    }
    return true;
  }
  const auto* reference = state.get<Reference>(value);
  return reference != nullptr && reference->type() == type_of(type);
}

/// Whether a function from `first` on calls that one.
bool is_called_back(const ir::Module& module, std::int64_t first) {
  bool found = false;
  for (std::int64_t k = first; k < std::ssize(module.functions); ++k) {
    walk(module[k].body(), [&](const ir::Op& op) {
      found = found || (op.code == ir::Opcode::Call && op.attributes.immediate == first);
    });
  }
  return found;
}

}  // namespace

Value real_argument(State& state, nb::handle name, const Value& value, nb::handle annotation) {
  if (is_instance(annotation, language().matrix_type)) {
    return state.symbol(to_ir(state, value, type_of(annotation).dtype()));
  }
  if (!is_instance(annotation, language().ref)) return value;
  const Value type = annotation.attr("_target");
  if (refers_to(state, value, type)) return value;
  const bool is_variable = state.get<Reference>(value) != nullptr || is_struct(value);
  throw state
      .error(ErrorKind::Type, "the argument {} must be a variable or element of type {}, not {}",
             to_repr(name), to_repr(type), is_variable ? describe(value) : "a value")
      .help("declare a variable of that type, and pass it");
}

void declare_real(State& state, const Definition& func, Instance& instance, int function) {
  func.original.attr("check_as_real")();
  for (const Capture& known : instance.captures) {
    state.capture(known.object, known.parameter->type, [&] { return known.name; });
  }
  instance.function = function;
  instance.result = model_of(state, func.annotation(nb::str("return")));
  map_symbols(instance.result, [&](const Value& symbol) {
    state.translation.module[function].body().yields.push_back(*state.get<ir::Value*>(symbol));
    return symbol;
  });
}

void settle_captures(State& state, Instance& instance, const std::function<void()>& walk) {
  auto& functions = state.translation.module.functions;
  const std::int64_t first = std::ssize(functions);
  std::vector<std::unique_ptr<ir::Function>> drafts;  // The known captures point into these.
  while (true) {
    const std::size_t known = instance.captures.size();
    walk();
    if (instance.captures.size() == known || !is_called_back(state.translation.module, first))
      return;
    std::move(functions.begin() + first, functions.end(), std::back_inserter(drafts));
    functions.resize(first);
    std::erase_if(state.instances,
                  [&](const auto& entry) { return entry.second.function > first; });
  }
}

}  // namespace lanewise::frontend::kernel
