#include "ir/call_graph.h"

#include <algorithm>
#include <utility>

namespace lanewise::ir {

CallGraph::CallGraph(const Module& module)
    : callees(module.functions.size()),
      callers(callees.size()),
      closes_cycle(callees.size()),
      module_(module) {
  std::vector<bool> is_seen(callees.size());
  std::vector<bool> is_running(callees.size());
  const std::function<void(std::int64_t)> visit = [&](std::int64_t caller) {
    is_seen[caller] = is_running[caller] = true;
    walk(module[caller].body(), [&](const Op& op) {
      if (rule_of(op.code) == Rule::Call) callees[caller].push_back(op.attributes.immediate);
    });
    for (const std::int64_t callee : callees[caller]) {
      callers[callee].push_back(caller);
      if (is_running[callee]) closes_cycle[callee] = true;
      if (!is_seen[callee]) visit(callee);
    }
    is_running[caller] = false;
    bottom_up.push_back(caller);
  };
  visit(0);
}

std::vector<bool> CallGraph::with_callers(std::vector<bool> marked) const {
  std::vector<std::int64_t> pending = bottom_up;
  std::erase_if(pending, [&](std::int64_t function) { return !marked[function]; });
  while (!pending.empty()) {
    const std::int64_t callee = pending.back();
    pending.pop_back();
    for (const std::int64_t caller : callers[callee]) {
      if (!marked[caller]) pending.push_back(caller);
      marked[caller] = true;
    }
  }
  return marked;
}

std::vector<bool> CallGraph::reaching(const std::function<bool(const Op&)>& test) const {
  std::vector<bool> marked(callees.size());
  for (const std::int64_t function : bottom_up) {
    walk(module_[function].body(), [&](const Op& op) {
      if (test(op)) marked[function] = true;
    });
  }
  return with_callers(std::move(marked));
}

void remove_unused_functions(Module& module) {
  std::vector<std::int64_t> used = CallGraph(module).bottom_up;
  if (used.size() == module.functions.size()) return;
  std::ranges::sort(used);
  Module result;
  for (const std::int64_t number : used) {
    walk(module[number].body(), [&](Op& op) {
      std::int64_t& callee = op.attributes.immediate;
      if (rule_of(op.code) == Rule::Call)
        callee = std::ranges::lower_bound(used, callee) - used.begin();
    });
    result.functions.push_back(std::move(module.functions[number]));
  }
  module = std::move(result);
}

}  // namespace lanewise::ir
