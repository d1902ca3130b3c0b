#include "frontend/numpy/evaluation.h"

#include <algorithm>

#include "frontend/numpy/indexing.h"
#include "frontend/numpy/scalars.h"

namespace lanewise::frontend::numpy {
namespace {

Ints operand_indices(State& state, const Operand& operand, const Ints& indices) {
  Ints own(indices.end() - std::ssize(operand.moves), indices.end());
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    const Int& moves = operand.moves[axis];
    if (!state.unstretched.contains(moves)) own[axis] = state.z.multiply(moves, own[axis]);
  }
  return own;
}

/// Whether `index` is, or is a factor of, one of the atoms of `value`.
bool depends_on(const Int& value, const ir::Value* index) {
  return std::ranges::any_of(value.terms, [&](const Int::Term& term) {
    const ir::Op* product = term.atom->defined_by(ir::Opcode::Mul);
    return term.atom == index ||
           (product != nullptr && std::ranges::any_of(product->operands, [&](ir::Value* factor) {
              return depends_on(Int::atom(factor), index);
            }));
  });
}

}  // namespace

Ints storage_indices(State& state, const View& view, const Ints& indices) {
  Ints result;
  for (const auto& [start, step, axis] : view.subscripts) {
    result.push_back(axis < 0 ? start : start + state.z.multiply(step, indices[axis]));
  }
  return result;
}

ir::Values subscripts_of(State& state, const View& view, const Ints& indices) {
  ir::Values values;
  for (const Int& index : storage_indices(state, view, indices)) {
    values.push_back(state.z.emit(index));
  }
  if (view.part >= 0) values.push_back(state.z.emit(view.part));
  return values;
}

ir::Value* Evaluation::element(const Operand& operand, const Ints& indices) {
  if (operand.scalar != nullptr) return operand.scalar;
  ir::Value* own = element(operand.array, operand_indices(state_, operand, indices));
  return convert(state_, own, operand.type);
}

ir::Value* Evaluation::element(const View& view, const Ints& indices) {
  const Storage& storage = *view.storage;
  if (storage.memory != nullptr) {
    const ir::Values subscripts = subscripts_of(state_, view, indices);
    return state_.builder().load(storage.memory, subscripts);
  }
  const std::pair key(&storage, storage_indices(state_, view, indices));
  ir::Value*& whole = known_[key];
  if (whole == nullptr) whole = compute(storage, key.second);
  return view.part < 0 ? whole : state_.builder().extract(whole, view.part);
}

ir::Value* Evaluation::compute(const Storage& storage, const Ints& indices) {
  const Recipe& recipe = *storage.recipe;
  const Override place(state_.location, recipe.location);
  if (recipe.kind == Recipe::Kind::Count) return state_.z.emit(indices[0]);
  ir::Values operands;
  for (const Operand& operand : recipe.operands) operands.push_back(element(operand, indices));
  if (recipe.kind == Recipe::Kind::Map) {
    return apply_function(state_, recipe.function, operands, storage.element);
  }
  Ints chosen;
  for (int axis = 0; ir::Value* index : operands) {
    chosen.push_back(checked_index(state_, state_.z.of(index), recipe.source.shape[axis], axis));
    ++axis;
  }
  return element(recipe.source, chosen);
}

Ints placeholders(State& state, const Ints& shape) {
  Ints indices;
  for (const Int& extent : shape) {
    if (extent == 1) {
      indices.emplace_back(0);
      continue;
    }
    ir::Value* index = state.builder().add_argument(state.here(), ir::DType::I64);
    indices.push_back(state.z.add_index(index, 0, extent));
  }
  return indices;
}

Survey::Survey(State& state, Operand& source, const Ints& shape)
    : indices(placeholders(state, shape)) {
  visit(state, source, indices);
}

void Survey::visit(State& state, Operand& operand, const Ints& at) {
  if (operand.scalar != nullptr) return;
  for (const Int& step : operand.moves) {
    if (!step.is_constant()) moves.insert(step);
  }
  const std::shared_ptr<Storage> storage = operand.array.storage;
  const Ints own = storage_indices(state, operand.array, operand_indices(state, operand, at));
  const auto is_ignored = [&](const Int& index) {
    return !index.is_constant() && std::ranges::none_of(own, [&](const Int& subscript) {
      return depends_on(subscript, index.terms[0].atom);
    });
  };
  const bool is_new = expanded_.emplace(storage.get(), own).second;
  if (storage->recipe && !is_new) return;
  visits.push_back({&operand, storage, own, std::ranges::any_of(indices, is_ignored)});
  if (!storage->recipe) return;
  for (Operand& inner : storage->recipe->operands) visit(state, inner, own);
  if (storage->recipe->kind == Recipe::Kind::Gather) {
    visits.push_back({nullptr, storage->recipe->source.storage, {}, true});
  }
}

}  // namespace lanewise::frontend::numpy
