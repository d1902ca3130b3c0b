#include "frontend/numpy/translate.h"

#include <utility>

#include "frontend/numpy/dialect.h"
#include "frontend/numpy/indexing.h"
#include "frontend/numpy/scalars.h"

namespace lanewise::frontend::numpy {
namespace {

using Kind = Result::Kind;

Result yield_array(State& state, const Value& value, ir::Values& yields) {
  const View view = view_of(state, value);
  yields.push_back(to_ir_array(state, view));
  ir::Values& shape = state.output.result_shapes.emplace_back();
  for (const Int& extent : view.shape) shape.push_back(state.z.emit(extent));
  return {.kind = Kind::Array,
          .is_read_only = view.is_read_only,
          .may_be_input = view.storage->is_joined && view.is_whole()};
}

Result yield_result(State& state, const Value& value, ir::Values& yields) {
  const Dynamic* dynamic = as_dynamic(value);
  if (dynamic != nullptr && dynamic->input >= 0)
    return {.kind = Kind::Input, .input = dynamic->input};
  if (dynamic != nullptr && dynamic->choice.is_valid()) {
    Result result = yield_result(state, dynamic->choice, yields);
    result.kind = Kind::Choice;
    return result;
  }
  if (is_sequence(value)) {
    Result result{PyList_Check(value.ptr()) ? Kind::List : Kind::Tuple, nb::borrow(value.type())};
    for (const Value& item : items_of(value))
      result.items.push_back(yield_result(state, item, yields));
    return result;
  }
  if (const auto* number = content_of<Number>(value)) {
    yields.push_back(number->value);
    return {.kind = Kind::Number, .is_weak = number->is_weak};
  }
  if (dynamic != nullptr) return yield_array(state, value, yields);
  if (!is_true(language("is_returnable")(value))) {
    throw state.unsupported("returning " + describe(value)).help("return a tuple");
  }
  return {Kind::Static, value};
}

void walk(State& state, const Definition& entry, std::span<PyObject* const> arguments) {
  Values values;
  for (int k = 0; const Value& name : entry.parameters) {
    values.push_back(state.add_input({.position = k, .path = to_text(name)}, arguments[k]));
    ++k;
  }
  Dialect dialect(state, entry);
  const Value result = dialect.run(std::move(values));

  const Override<Dialect*> active(state.activation, &dialect);
  ir::Values yields;
  state.output.result = yield_result(state, result, yields);
  for (const auto& [attribute, journal] : state.journals()) {
    const auto found =
        dialect.variables().find(attribute_variable(attribute.first, attribute.second));
    if (found == dialect.variables().end() || !is_array(found->second)) continue;
    state.output.rebound.emplace_back(journal.first, yield_result(state, found->second, yields));
  }
  state.function.body().yields = std::move(yields);
}

}  // namespace

Translation translate(nb::handle definition, std::span<PyObject* const> arguments,
                      const Settings& settings, const Describe& describe) {
  State state(settings, describe, to_text(definition.attr("function").attr("__name__")));
  const Definition& entry = state.definition(definition);
  state.location = {&entry, entry.tree};
  try {
    walk(state, entry, arguments);
  } catch (const CompileError& error) {
    const Value cause = state.raised_class.is_valid() ? state.raised_class : nb::none();
    const Value raised =
        language("compile_error")(error.what(), static_cast<int>(error.kind()), cause);
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
    throw nb::python_error();
  }
  for (const FrozenGlobal& global : state.translation.frozen_globals) {
    state.watch(global.globals, global.name, global.value);
  }
  for (const nb::handle list : language("lists_in")(state.global_values())) {
    state.watch(list, {}, list.attr("copy")());
  }
  state.output.sites = std::move(state.translation.sites);
  state.output.formula = std::move(state.z.formula);
  state.output.guards = std::move(state.z.guards);
  return std::move(state.output);
}

}  // namespace lanewise::frontend::numpy
