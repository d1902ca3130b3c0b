#include "passes/vectorize/vectorize.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "ir/call_graph.h"
#include "passes/each_function.h"
#include "passes/vectorize/widener.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// Points each call with lanes at a version of its callee that has them.
void widen_callees(Module& module) {
  std::map<std::pair<std::int64_t, int>, int> versions;
  for (std::int64_t caller = 0; caller < std::ssize(module.functions); ++caller) {
    walk(module[caller].body(), [&](Op& op) {
      const int lanes = op.attributes.lanes;
      if (op.code != Opcode::Call || lanes <= 1) return;
      const Function& scalar = module[op.attributes.immediate];
      int& version = versions[{op.attributes.immediate, lanes}];
      if (version == 0) {
        version = module.add(fmt::format("{}_x{}", scalar.name, lanes));
        Builder builder(module[version]);
        Widener(scalar, builder).widen_function(scalar, lanes);
      }
      op.attributes.immediate = version;
    });
  }
  if (!versions.empty()) remove_unused_functions(module);
}

}  // namespace

void vectorize(Module& module, Context& context) {
  for_each_function(module, context, [](Function& function, Context& /*context*/) {
    if (contains(function.body(), Opcode::Parallel)) rewrite_with<Widener>(function);
  });
  widen_callees(module);
}

}  // namespace lanewise::passes
