#include "frontend/translate.h"

#include <algorithm>
#include <utility>

#include "frontend/kernel/dialect.h"
#include "frontend/kernel/helpers.h"
#include "frontend/kernel/language.h"
#include "frontend/kernel/numbers.h"
#include "frontend/record.h"
#include "frontend/unused_parameters.h"

namespace lanewise::frontend {
namespace {

/// Parsing makes a great many objects and no cycle, and collecting among them would take a third of
/// the time of a large translation.
class CollectorPause {
 public:
  CollectorPause() = default;
  CollectorPause(const CollectorPause&) = delete;
  CollectorPause& operator=(const CollectorPause&) = delete;
  ~CollectorPause() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_ = PyGC_Disable() != 0;
};

/// Adds the numbers in a result to `yields`, and gives its layout, with None for each.
Value flatten_result(Context& context, const Value& result, ir::Values& yields) {
  const auto flatten = [&](const Value& part) { return flatten_result(context, part, yields); };
  if (is_struct(result)) return map_members(result, flatten);
  if (!is_sequence(result)) {
    yields.push_back(kernel::to_ir(context, result));
    return nb::none();
  }
  Values parts = items_of(result);
  for (Value& part : parts) part = flatten(part);
  return to_tuple(parts);
}

void yield_results(Context& context, const Value& result) {
  if (result.is_none()) return;
  ir::Values yields;
  const Value layout = flatten_result(context, result, yields);
  context.builder().yield(std::move(yields));
  if (layout.is_none()) return;
  context.translation.returns_tuple = true;
  if (is_struct(layout) || !std::ranges::all_of(items_of(layout), &Value::is_none)) {
    context.translation.assemble_result = bind_method(kernel::language().rebuild, layout);
  }
}

}  // namespace

Translation translate_kernel(nb::handle definition, std::span<const Argument> arguments,
                             const Options& options, const ClassifyArray& classify,
                             const ClassifyMember& classify_member) {
  const CollectorPause pause;
  kernel::State state(options, classify, classify_member);
  Translation& translation = state.translation;
  const Definition& source = state.definition(definition);
  ir::Function& entry = translation.module[translation.module.add(source.name)];
  Frame frame(entry, options);
  state.frame = &frame;
  state.location = {&source, source.tree};

  const kernel::Translating translating(state);
  const Values values = state.inputs.add_parameters(source, arguments);
  yield_results(state, kernel::Dialect(state, source, kernel::Dialect::Role::Kernel).run(values));
  state.inputs.finish(frame.captures);
  drop_unused_parameters(translation);
  return std::move(translation);
}

nb::object read_member(nb::handle holder, nb::handle name) {
  if (PyDict_Check(holder.ptr())) return holder[name];
  return is_record(holder) ? Value(members_of(holder)[name]) : nb::getattr(holder, name);
}

void bind_frontend(nb::module_& module) {
  bind_symbol(module);
  kernel::bind_helpers(module);
}

}  // namespace lanewise::frontend
