#include "ir/effects.h"

#include <optional>

namespace lanewise::ir {
namespace {

using Summaries = std::vector<std::optional<std::vector<bool>>>;

const std::vector<bool>& summarise(const Module& module, std::int64_t index, Summaries& summaries) {
  std::optional<std::vector<bool>>& summary = summaries[index];
  if (summary) return *summary;
  const Function& function = module[index];
  std::vector<bool> is_written(function.value_count());
  walk(function.body(), [&](const Op& op) {
    const bool only_observes =
        op.code == Opcode::Observe || (op.code == Opcode::Swap && op.operands.size() == 3);
    if (effect_of(op.code) == Effect::Writes && !only_observes)
      is_written[op.operands[0]->id] = true;
    if (rule_of(op.code) != Rule::Call) return;
    const std::vector<bool>& callee = summarise(module, op.attributes.immediate, summaries);
    for (std::size_t k = 0; k < callee.size(); ++k) {
      if (callee[k]) is_written[op.operands[k]->id] = true;
    }
  });
  std::vector<bool>& parameters = summary.emplace();
  for (const Value* parameter : function.parameters())
    parameters.push_back(is_written[parameter->id]);
  return parameters;
}

}  // namespace

std::vector<bool> written_parameters(const Module& module) {
  Summaries summaries(module.functions.size());
  return summarise(module, 0, summaries);
}

}  // namespace lanewise::ir
