#include "frontend/translate.h"

#include <utility>

#include "frontend/kernel/dialect.h"
#include "frontend/kernel/language.h"
#include "frontend/kernel/numbers.h"

namespace lanewise::frontend {
namespace {

Value parameter_symbol(Context& context, ir::Value* parameter, nb::handle annotation) {
  if (!parameter->type.is_array()) return context.symbol(parameter);
  const bool clamps = is_instance(annotation, kernel::language().ndarray_type) &&
                      to_text(annotation.attr("boundary")) == "clamp";
  return context.symbol(Array{parameter, clamps ? ir::Bounds::Clamp : context.options.bounds});
}

void yield_results(Context& context, const Value& result) {
  if (result.is_none()) return;
  context.translation.returns_tuple = is_sequence(result);
  ir::Values yields;
  for (const Value& item : is_sequence(result) ? items_of(result) : Values{result}) {
    yields.push_back(kernel::to_ir(context, item));
  }
  context.builder().yield(std::move(yields));
}

/// So that a call spends nothing on them.
void drop_unused_parameters(ir::Function& entry, std::vector<Binding>& bindings) {
  std::vector<bool> is_used(entry.value_count());
  const auto use = [&](const ir::Values& values) {
    for (const ir::Value* value : values) is_used[value->id] = true;
  };
  use(entry.body().yields);
  ir::walk(entry.body(), [&](const ir::Op& op) {
    use(op.operands);
    for (const ir::Region* region : op.regions) use(region->yields);
  });
  const ir::Values parameters = std::exchange(entry.body().arguments, {});
  std::vector<Binding> all = std::exchange(bindings, {});
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (!is_used[parameters[k]->id]) continue;
    entry.body().arguments.push_back(parameters[k]);
    bindings.push_back(std::move(all[k]));
  }
}

}  // namespace

Translation translate_kernel(nb::handle definition, std::span<const Argument> arguments,
                             const Options& options, const ClassifyArray& classify) {
  kernel::State state(options, classify);
  Translation& translation = state.translation;
  const Definition& source = state.definition(definition);
  ir::Function& entry = translation.module[translation.module.add(source.name)];
  Frame frame(entry, options);
  state.frame = &frame;
  state.location = {&source, source.tree};

  const Values names = parameter_names(source.function);
  Values values;
  for (int position = 0; position < std::ssize(arguments); ++position) {
    if (const auto* object = std::get_if<nb::handle>(&arguments[position])) {
      values.push_back(nb::borrow(*object));
      continue;
    }
    const std::string name = to_text(names[position]);
    ir::Value* parameter =
        entry.add_argument(entry.body(), std::get<ir::Type>(arguments[position]), name);
    values.push_back(parameter_symbol(state, parameter, source.annotation(names[position])));
    translation.bindings.push_back({.argument = position, .name = name});
  }

  yield_results(state, kernel::Dialect(state, source, kernel::Dialect::Role::Kernel).run(values));

  for (const Capture& capture : frame.captures) {
    translation.bindings.push_back({.captured = capture.object, .name = capture.name});
  }
  drop_unused_parameters(entry, translation.bindings);
  return std::move(translation);
}

void bind_frontend(nb::module_& module) { bind_symbol(module); }

}  // namespace lanewise::frontend
