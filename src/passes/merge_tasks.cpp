#include "passes/merge_tasks.h"

#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/call_graph.h"
#include "ir/printer.h"

namespace lanewise::passes {

using namespace ir;

void merge_tasks(Module& module) {
  // Printing is slow, so it is kept for the tasks that look alike.
  std::map<std::size_t, std::vector<std::int64_t>> by_size;
  for (std::int64_t number = 0; const auto& function : module.functions) {
    if (function->task) by_size[function->value_count()].push_back(number);
    ++number;
  }
  std::unordered_map<std::int64_t, std::int64_t> stand_ins;
  for (const auto& [size, tasks] : by_size) {
    if (tasks.size() == 1) continue;
    std::unordered_map<std::string, std::int64_t> by_text;
    for (const std::int64_t task : tasks) {
      const auto [first, is_new] = by_text.try_emplace(canonical_text(module[task]), task);
      if (!is_new) stand_ins[task] = first->second;
    }
  }
  if (stand_ins.empty()) return;
  walk(module.entry().body(), [&](Op& op) {
    std::int64_t& task = op.attributes.immediate;
    if (op.code == Opcode::Launch && stand_ins.contains(task)) task = stand_ins[task];
  });
  remove_unused_functions(module);
}

}  // namespace lanewise::passes
