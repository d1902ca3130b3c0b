#include "ir/effects.h"

#include <algorithm>
#include <utility>

#include "ir/call_graph.h"
#include "ir/channels.h"

namespace lanewise::ir {
namespace {

using Summaries = std::vector<std::vector<bool>>;

/// Marks an array, and each array that it may be a view or another name of.
void mark(const Value* array, std::vector<bool>& is_written) {
  array = root_of(array);
  if (!array->type.is_array() || is_written[array->id]) return;
  is_written[array->id] = true;
  const Op* op = array->def != nullptr ? array->def : array->region->parent;
  if (op == nullptr) return;
  if (op->code == Opcode::Call) {
    for (const Value* operand : op->operands) mark(operand, is_written);
  }
  if (op->regions.empty()) return;
  const Channel channel(*array);
  mark(channel.first_source(), is_written);
  mark(channel.second_source(), is_written);
}

std::vector<bool> summarise(const Function& function, const Summaries& summaries) {
  std::vector<bool> is_written(function.value_count());
  walk(function.body(), [&](const Op& op) {
    const bool only_observes =
        op.code == Opcode::Observe || (op.code == Opcode::Swap && op.operands.size() == 3);
    if (effect_of(op.code) == Effect::Writes && !only_observes) mark(op.operands[0], is_written);
    if (rule_of(op.code) != Rule::Call) return;
    const std::vector<bool>& callee = summaries[op.attributes.immediate];
    for (std::size_t k = 0; k < callee.size(); ++k) {
      if (callee[k]) mark(op.operands[k], is_written);
    }
  });
  std::vector<bool> parameters;
  for (const Value* parameter : function.parameters())
    parameters.push_back(is_written[parameter->id]);
  return parameters;
}

}  // namespace

std::vector<bool> written_parameters(const Module& module) {
  const CallGraph graph(module);
  const bool recurses = std::ranges::count(graph.closes_cycle, true) != 0;
  Summaries summaries(module.functions.size());
  for (Summaries before; before != summaries;) {
    before = summaries;
    for (const std::int64_t number : graph.bottom_up)
      summaries[number] = summarise(module[number], summaries);
    if (!recurses) break;
  }
  return std::move(summaries.front());
}

}  // namespace lanewise::ir
