#include "frontend/unused_parameters.h"

#include <utility>
#include <vector>

namespace lanewise::frontend {

void drop_unused_parameters(Translation& translation) {
  ir::Function& entry = translation.module.entry();
  const std::vector<int> uses = count_uses(entry);
  const ir::Values parameters = std::exchange(entry.body().arguments, {});
  std::vector<Binding> bindings = std::exchange(translation.bindings, {});
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    // Lowering one sparse array brings others of its tree into use.
    const ir::Type& type = parameters[k]->type;
    if (uses[parameters[k]->id] == 0 && !(type.is_array() && type.array().sparsity)) continue;
    entry.body().arguments.push_back(parameters[k]);
    translation.bindings.push_back(std::move(bindings[k]));
  }
}

}  // namespace lanewise::frontend
