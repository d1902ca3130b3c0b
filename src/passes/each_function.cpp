#include "passes/each_function.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "support/in_parallel.h"

namespace lanewise::passes {
namespace {

/// A pass takes several times as long over this many values as starting a thread does.
constexpr std::size_t kValuesPerThread = 1000;

}  // namespace

void for_each_function(ir::Module& module, Context& context,
                       const std::function<void(ir::Function&, Context&)>& pass) {
  std::size_t values = 0;
  for (const auto& function : module.functions) values += function->value_count();
  const auto threads = std::min<std::size_t>(context.threads, values / kValuesPerThread);

  std::vector<Remark> remarks = std::exchange(context.remarks, {});
  std::vector<Context> contexts(module.functions.size(), context);
  in_parallel(contexts.size(), static_cast<int>(threads), [&](std::size_t number) {
    ir::Function& function = *module.functions[number];
    contexts[number].is_callee = number != 0 && !function.task;
    pass(function, contexts[number]);
  });
  for (Context& own : contexts) std::ranges::move(own.remarks, std::back_inserter(remarks));
  context.remarks = std::move(remarks);
}

}  // namespace lanewise::passes
