#include "passes/inline_calls.h"

#include <algorithm>

#include "ir/call_graph.h"
#include "ir/limits.h"
#include "ir/rewriter.h"
#include "passes/analysis/cost.h"
#include "passes/analysis/loops.h"
#include "support/compile_error.h"

namespace lanewise::passes {
namespace {

using namespace ir;

// Sizes count scalar instructions, roughly.
constexpr double kAccessSize = 10;
constexpr double kFormulaSize = 20;
constexpr double kCallSize = 15;
/// With everything inlined, this takes LLVM some seconds.
constexpr double kLargeKernel = 20'000;
/// Below this, the call would take too much of the time and save too little of the code.
constexpr double kMinKeptSize = 60;
constexpr double kEnormous = 20'000;
/// The vectoriser bounds the stack that lanes take, but does not see a callee's.
constexpr std::int64_t kMaxSlotScalars = 64;

double size_of(const Op& op) {
  if (is_elementwise(op.code)) {
    return op.result()->type.shape().size() * (is_elementary(op.code) ? kFormulaSize : 1);
  }
  // Most slots become values.
  return is_access(op.code) && Access(op).array->type.array().rank() != 0 ? kAccessSize : 0;
}

bool needs_threads(const Op& op) {
  return op.code == Opcode::Thread || op.code == Opcode::BlockArray || op.code == Opcode::Barrier ||
         op.code == Opcode::Shuffle;
}

/// Whether running it for several lanes at once might differ from running it for each.
bool bars_lanes(const Op& op) {
  if (op.code == Opcode::Slot) return scalar_count(op.result()->type.array()) > kMaxSlotScalars;
  return op.code == Opcode::Print || op.code == Opcode::Random;
}

struct Plan {
  double copies = 0;     ///< If all were inlined.
  double full_size = 0;  ///< If all that it calls were inlined.
  double size = 0;       ///< As it will be.
  bool takes_lanes = false;
  bool is_bounded = false;
  bool returns_array = false;
  bool is_kept = false;
};

std::vector<Plan> measure(const Module& module, const CallGraph& graph) {
  const std::vector<bool> recurses = graph.with_callers(graph.closes_cycle);
  const std::vector<bool> is_scalar = graph.reaching(bars_lanes);
  const std::vector<bool> loops = graph.reaching([](const Op& op) { return is_loop(op.code); });
  std::vector<Plan> plans(module.functions.size());
  for (const std::int64_t number : graph.bottom_up) {
    Plan& plan = plans[number];
    walk(module[number].body(), [&](const Op& op) { plan.size += size_of(op); });
    double full_size = plan.size;
    for (const std::int64_t callee : graph.callees[number]) full_size += plans[callee].full_size;
    plan.full_size = full_size;
    plan.is_bounded = !recurses[number] && !loops[number];
    plan.returns_array =
        std::ranges::any_of(module[number].body().yields, &Type::is_array, &Value::type);
    plan.takes_lanes =
        number != 0 && !recurses[number] && !is_scalar[number] &&
        std::ranges::none_of(module[number].parameters(), &Type::is_array, &Value::type);
  }
  plans[0].copies = 1;
  for (auto caller = graph.bottom_up.rbegin(); caller != graph.bottom_up.rend(); ++caller) {
    for (const std::int64_t callee : graph.callees[*caller])
      plans[callee].copies += plans[*caller].copies;
  }
  return plans;
}

void choose_kept(std::vector<Plan>& plans, const CallGraph& graph, bool saves_code) {
  const std::vector<bool> must_inline = graph.reaching([](const Op& op) {
    return op.code == Opcode::Parallel || needs_threads(op) || works_on_whole_arrays(op);
  });
  for (const std::int64_t number : graph.bottom_up) {
    if (graph.closes_cycle[number] && must_inline[number]) {
      throw CompileError(CompileError::Kind::General, {},
                         "a recursive real_func cannot use lw.simt or ask for its thread");
    }
    Plan& plan = plans[number];
    for (const std::int64_t callee : graph.callees[number]) {
      const bool is_called = plans[callee].is_kept || graph.closes_cycle[callee];
      plan.size += is_called ? kCallSize : plans[callee].size;
    }
    const std::vector<std::int64_t>& callers = graph.callers[number];
    // If its only caller can be kept instead, one call does for both.
    const bool is_shared =
        callers.size() > 1 || (plan.copies > 1 && !plans[callers[0]].takes_lanes);
    const double least = saves_code && plan.takes_lanes ? kMinKeptSize : kEnormous;
    plan.is_kept = number == 0 || graph.closes_cycle[number] ||
                   (is_shared && !must_inline[number] && !plan.returns_array && plan.size >= least);
  }
}

class Inliner : public Rewriter {
 public:
  Inliner(const Function& source, Builder& builder, const Module& module,
          const std::vector<Plan>& plans)
      : Rewriter(source, builder), module_(module), plans_(plans) {}

 private:
  void rewrite(const Op& op) override {
    if (op.code != Opcode::Call) return Rewriter::rewrite(op);
    if (const Plan& plan = plans_[op.attributes.immediate]; plan.is_kept) {
      Attributes& attributes = copy(op)->attributes;
      attributes.lanes = plan.takes_lanes ? 0 : 1;
      const double cycles = std::clamp(plan.full_size * kCheap, 1.0, 1e9);
      attributes.cycles = plan.is_bounded ? static_cast<int>(cycles) : 0;
      return;
    }
    const Function& callee = module_[op.attributes.immediate];
    Inliner inner(callee, b, module_, plans_);
    inner.replace(callee.parameters(), map(op.operands));
    replace(op.results, inner.splice(callee.body()));
  }

  const Module& module_;
  const std::vector<Plan>& plans_;
};

}  // namespace

void inline_calls(Module& module, Context& context) {
  const CallGraph graph(module);
  std::vector<Plan> plans = measure(module, graph);
  context.is_large = context.is_large || plans[0].full_size >= kLargeKernel;
  choose_kept(plans, graph, context.is_large && !context.target.is_gpu);
  std::vector<bool> is_kept(plans.size());
  for (std::size_t k = 0; k < plans.size(); ++k) is_kept[k] = plans[k].is_kept;
  check_limits(module, graph, is_kept);
  for (const std::int64_t number : graph.bottom_up) {
    if (plans[number].is_kept && !graph.callees[number].empty())
      rewrite_with<Inliner>(module[number], module, plans);
  }
  remove_unused_functions(module);
}

}  // namespace lanewise::passes
