#include "passes/gpu/mark_read_only.h"

#include <unordered_set>

#include "passes/analysis/loops.h"

namespace lanewise::passes {

using namespace ir;

void mark_read_only(Function& function, const Context& context) {
  if (!function.task) return;
  std::unordered_set<const Value*> written;
  for (const Op* op : function.body().ops) {
    for (const Value* array : written_arrays(*op)) written.insert(context.alias_class(array));
  }
  walk(function.body(), [&](Op& op) {
    if (op.code != Opcode::Read || op.operands[0]->def != nullptr) return;
    op.attributes.read_only = !written.contains(context.alias_class(op.operands[0]));
  });
}

}  // namespace lanewise::passes
