#include "frontend/numpy/audits.h"

#include <algorithm>
#include <utility>

#include "frontend/numpy/fusion.h"
#include "frontend/numpy/indexing.h"

namespace lanewise::frontend::numpy {
namespace {

/// A recipe from outside a loop may read what the loop goes on to write.
void settle_outer_recipes(State& state, const std::shared_ptr<Storage>& storage,
                          std::set<const Storage*>& seen) {
  if (!storage || !storage->recipe || !seen.insert(storage.get()).second) return;
  if (storage->home != state.here()) return materialize(state, storage);
  for (const Operand& operand : storage->recipe->operands) {
    settle_outer_recipes(state, operand.array.storage, seen);
  }
  settle_outer_recipes(state, storage->recipe->source.storage, seen);
}

bool reaches_every_element(Integers& z, const Survey::Visit& visit, Ints indices,
                           const Ints& shape) {
  for (std::size_t axis = 0; axis < visit.indices.size(); ++axis) {
    const Int& extent = visit.storage->shape[axis];
    if (visit.indices[axis] == 0 && z.agree(extent, 1)) continue;
    const auto index = std::ranges::find(indices, visit.indices[axis]);
    if (index == indices.end() || !z.agree(shape[index - indices.begin()], extent)) return false;
    *index = 0;
  }
  return !visit.is_repeated;
}

/// Each array of indices is checked at its own size, which is often far less than the result's.
void check_indices(State& state, const Recipe& gather) {
  for (int axis = 0; Operand operand : gather.operands) {
    std::ranges::fill(operand.moves, 1);
    for_each_index(state, operand.array.shape, [&](const Ints& indices) {
      checked_index(state, state.z.of(element(state, operand, indices)), gather.source.shape[axis],
                    axis);
    });
    ++axis;
  }
}

}  // namespace

void add_audit(State& state, const std::shared_ptr<Storage>& storage) {
  Recipe& recipe = *storage->recipe;
  std::set<const Storage*> seen;
  for (const Operand& operand : recipe.operands)
    settle_outer_recipes(state, operand.array.storage, seen);
  ir::Value* has_elements = state.z.compare(ir::Opcode::Ne, state.z.product(storage->shape), 0);
  ir::Builder& b = state.builder();
  ir::Region* region = b.new_region();
  state.inside({region}, [&] {
    if (recipe.kind == Recipe::Kind::Gather) return check_indices(state, recipe);
    for_each_index(state, storage->shape,
                   [&](const Ints& indices) { Evaluation(state).element(View(storage), indices); });
  });
  recipe.audit = b.if_(has_elements, region, b.new_region());
}

void drop_audits(State& state, const Survey& survey, const Ints& shape) {
  for (const Survey::Visit& visit : survey.visits) {
    Recipe* recipe = visit.storage->recipe.get();
    if (recipe == nullptr || recipe->audit == nullptr || visit.operand == nullptr) continue;
    if (reaches_every_element(state.z, visit, survey.indices, shape)) {
      std::erase(visit.storage->home->ops, std::exchange(recipe->audit, nullptr));
    }
  }
}

}  // namespace lanewise::frontend::numpy
