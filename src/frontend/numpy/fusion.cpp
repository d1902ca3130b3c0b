#include "frontend/numpy/fusion.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "frontend/numpy/audits.h"
#include "frontend/numpy/evaluation.h"
#include "frontend/numpy/order.h"
#include "frontend/numpy/scaled_products.h"
#include "ir/arrays.h"

namespace lanewise::frontend::numpy {
namespace {

using ir::Opcode;

// Costs count additions. Storing an array and reading it back is worth about a dozen.
constexpr int kLoadCost = 2;
constexpr int kTemporaryCost = 12;
constexpr int kMaxRecipes = 150;

/// Calls `visit` once on a storage and on each that its recipe needs, at any depth.
template <typename Visit>
void walk_tree(const Storage& storage, std::set<const Storage*>& seen, const Visit& visit) {
  if (!seen.insert(&storage).second) return;
  visit(storage);
  if (!storage.recipe) return;
  for (const Operand& operand : storage.recipe->operands) {
    if (operand.scalar == nullptr) walk_tree(*operand.array.storage, seen, visit);
  }
  if (const auto& source = storage.recipe->source.storage) walk_tree(*source, seen, visit);
}

struct Totals {
  int recipes = 0;
  int arithmetic = 0;
  int loads = 0;
};

Totals totals_of(const Storage& root) {
  Totals totals;
  std::set<const Storage*> seen;
  walk_tree(root, seen, [&](const Storage& storage) {
    ++(storage.recipe ? totals.recipes : totals.loads);
    if (storage.recipe) totals.arithmetic += storage.recipe->cost;
  });
  return totals;
}

bool reads_from(const Storage& root, const Origins& origins) {
  bool reads = false;
  std::set<const Storage*> seen;
  walk_tree(root, seen, [&](const Storage& other) {
    reads = reads || (&other != &root && intersect(other.origins, origins));
  });
  return reads;
}

void in_scratch(State& state, const std::function<void()>& analyse) {
  state.inside({state.builder().new_region()}, analyse);
}

/// Why a recipe should be computed apart from the loop that was surveyed; null if it should not.
const char* reason_to_separate(const Survey& survey, const Survey::Visit& visit, ir::Region* here) {
  const Storage& storage = *visit.storage;
  if (storage.home != here) return "a loop or branch uses it";
  if (visit.operand == nullptr) return "it is indexed by an array";
  const Totals totals = totals_of(storage);
  if (visit.is_repeated && totals.arithmetic > 3) return "it is broadcast";
  if (storage.holders > 0 && totals.arithmetic + (kLoadCost * totals.loads) > kTemporaryCost) {
    return "it is used again";
  }
  const auto uses = std::ranges::count(survey.visits, visit.storage, &Survey::Visit::storage);
  return (uses - 1) * totals.arithmetic > 3 * kTemporaryCost ? "it is read at several places"
                                                             : nullptr;
}

/// Whether a loop would gather the same strided row for each of its outer indices.
bool is_worth_packing(const Survey& survey, const Survey::Visit& visit) {
  const Storage& storage = *visit.storage;
  if (storage.recipe || visit.operand == nullptr || !visit.is_repeated) return false;
  const View& view = visit.operand->array;
  const Int& last = survey.indices.back();
  const auto is_long = [](const Int& extent) { return extent != 1; };
  if (last.is_constant() || std::ranges::count_if(view.shape, is_long) != 1) return false;
  for (std::size_t axis = 0; axis < visit.indices.size(); ++axis) {
    if (visit.indices[axis].factor_of(last.terms[0].atom) == 0) continue;
    return storage.strides[axis] != storage.element.shape().size();
  }
  return false;
}

View copy_now(State& state, const Operand& source, const Ints& shape);

/// Returns the moves that only the run can tell.
std::set<Int> plan(State& state, Operand source, const Ints& shape, const Storage* own = nullptr) {
  ir::Region* here = state.here();
  while (true) {
    std::shared_ptr<Storage> chosen;
    const char* reason = nullptr;
    std::set<Int> moves;
    std::vector<Operand*> strided;
    in_scratch(state, [&] {
      const Survey survey(state, source, shape);
      moves = survey.moves;
      for (const Survey::Visit& visit : survey.visits) {
        if (visit.operand != &source && is_worth_packing(survey, visit) &&
            std::ranges::count(strided, visit.operand) == 0)
          strided.push_back(visit.operand);
        if (reason != nullptr || !visit.storage->recipe || visit.storage.get() == own) continue;
        reason = reason_to_separate(survey, visit, here);
        chosen = visit.storage;
      }
      if (reason == nullptr) drop_audits(state, survey, shape);
    });
    if (reason == nullptr) {
      for (Operand* operand : strided) {
        operand->array = copy_now(state, whole_of(operand->array), operand->array.shape);
      }
      return moves;
    }
    if (totals_of(*chosen).loads > 0) {
      const Override place(state.location, chosen->recipe->location);
      state.remark(fmt::format("kept in memory, because {}", reason));
    }
    materialize(state, chosen);
  }
}

void build_versions(State& state, const std::set<Int>& moves, const std::function<void()>& build) {
  if (moves.empty()) return build();
  Int sum = 0;
  for (const Int& step : moves) sum = sum + step;
  ir::Value* none_stretches = state.z.compare(Opcode::Eq, sum, std::ssize(moves));
  ir::Region* usual = state.builder().new_region();
  ir::Region* general = state.builder().new_region();
  state.inside({usual}, [&] {
    const Override assumed(state.unstretched, moves);
    build();
  });
  state.inside({general}, build);
  state.builder().if_(none_stretches, usual, general);
}

void remark_on_fusion(State& state, const Operand& source) {
  if (source.scalar != nullptr) return;
  const int recipes = totals_of(*source.array.storage).recipes;
  if (recipes > 1) state.remark(fmt::format("{} array operations fused into one loop", recipes));
}

void copy_elements(State& state, const View& target, const Operand& source) {
  for_each_index(state, target.shape, [&](const Ints& indices) {
    store(state, target, indices, element(state, source, indices));
  });
}

/// Whether the element that `visit` reads may be one that another iteration writes.
bool conflicts(State& state, const Survey& survey, const Survey::Visit& visit, const View& target) {
  if (!intersect(visit.storage->origins, target.storage->origins)) return false;
  if (visit.storage != target.storage || visit.operand == nullptr) return true;
  if (visit.indices == storage_indices(state, target, survey.indices)) return false;
  const Ints written = storage_indices(state, target, placeholders(state, target.shape));
  for (const auto is_known : {&Integers::proves, &Integers::holds}) {
    for (std::size_t axis = 0; axis < written.size(); ++axis) {
      const Int gap = visit.indices[axis] - written[axis];
      if ((state.z.*is_known)(gap - 1) || (state.z.*is_known)(-gap - 1)) return false;
    }
  }
  return true;
}

View copy_now(State& state, const Operand& source, const Ints& shape) {
  View copy = allocate(state, source.type, shape);
  sweep(state, source, shape, [&] { copy_elements(state, copy, source); });
  return copy;
}

/// Replaces whatever in `source` might be overwritten before it is read.
void resolve_overlap(State& state, const View& target, Operand& source) {
  std::vector<Operand*> small;
  bool is_all_small = true;
  in_scratch(state, [&] {
    const Survey survey(state, source, target.shape);
    for (const Survey::Visit& visit : survey.visits) {
      if (visit.storage->recipe || !conflicts(state, survey, visit, target)) continue;
      is_all_small = is_all_small && visit.is_repeated && visit.operand != nullptr;
      if (std::ranges::count(small, visit.operand) == 0) small.push_back(visit.operand);
    }
  });
  if (!is_all_small) {
    state.remark("computed into a buffer first, because it may read what it overwrites");
    source = whole_of(copy_now(state, source, target.shape));
    return;
  }
  for (Operand* operand : small) {
    state.remark("a broadcast operand is saved first, because it may be overwritten");
    operand->array = copy_now(state, whole_of(operand->array), operand->array.shape);
  }
}

/// Overwrites all of an array that was never computed, by giving it another recipe. Whatever was
/// to read the old elements gets them from new storage.
void replace_recipe(State& state, const std::shared_ptr<Storage>& target, Operand source) {
  const std::shared_ptr<Storage> old = state.new_storage(target->element, target->shape);
  old->recipe =
      std::exchange(target->recipe, std::make_unique<Recipe>(Recipe{.operands = {std::move(source)},
                                                                    .location = state.location}));
  const auto redirect = [&](View& view) {
    if (view.storage == target) view.storage = old;
  };
  for (const std::weak_ptr<Storage>& entry : state.pending) {
    const std::shared_ptr<Storage> reader = entry.lock();
    if (!reader || !reader->recipe) continue;
    for (Operand& operand : reader->recipe->operands) redirect(operand.array);
    redirect(reader->recipe->source);
  }
  state.pending.push_back(old);
  if (is_too_deep(*target)) materialize(state, target);
}

}  // namespace

View allocate(State& state, const ir::Type& element, Ints shape) {
  const std::shared_ptr<Storage> storage = state.new_storage(element, std::move(shape));
  ir::Values extents;
  for (const Int& extent : storage->shape) extents.push_back(state.z.emit(extent));
  storage->memory = ir::alloc(state.builder(), element.dtype(), element.shape(), extents);
  Int stride = element.shape().size();
  for (const Int& extent : std::views::reverse(storage->shape)) {
    storage->strides.insert(storage->strides.begin(), stride);
    stride = state.z.multiply(stride, extent);
  }
  return View(storage);
}

void materialize(State& state, const std::shared_ptr<Storage>& storage) {
  if (!storage->recipe) return;
  state.back_in(storage->home, [&] {
    const Override place(state.location, storage->recipe->location);
    const Operand source = whole_of(View(storage));
    const std::set<Int> moves = plan(state, source, storage->shape, storage.get());
    remark_on_fusion(state, source);
    const View target = allocate_in_order(state, storage->element, storage->shape, storage->order);
    build_versions(state, moves, [&] { copy_elements(state, target, source); });
    storage->memory = target.storage->memory;
    storage->strides = target.storage->strides;
    storage->recipe.reset();
  });
}

bool is_too_deep(const Storage& storage) { return totals_of(storage).recipes > kMaxRecipes; }

ir::Value* load(State& state, const View& view, const Ints& indices) {
  const Storage& storage = *view.storage;
  if (storage.recipe && (storage.home != state.here() || totals_of(storage).recipes > 1 ||
                         totals_of(storage).loads > 0)) {
    materialize(state, view.storage);
  }
  return Evaluation(state).element(view, indices);
}

void prepare_write(State& state, const View& target) {
  if (target.is_read_only) state.fail(PyExc_ValueError, "assignment destination is read-only");
  materialize(state, target.storage);
  std::erase_if(state.pending, [](const std::weak_ptr<Storage>& entry) {
    const std::shared_ptr<Storage> storage = entry.lock();
    return !storage || !storage->recipe;
  });
  // The oldest go first, since the newer ones may read them.
  for (const std::weak_ptr<Storage>& entry : std::vector(state.pending)) {
    const std::shared_ptr<Storage> reader = entry.lock();
    if (!reader || !reader->recipe || reader->holders == 0) continue;
    const bool is_in_scope = std::ranges::count(state.z.scopes, reader->home, &Scope::region) != 0;
    if (is_in_scope && reads_from(*reader, target.storage->origins)) materialize(state, reader);
  }
}

void store(State& state, const View& target, const Ints& indices, ir::Value* value) {
  const ir::Values subscripts = subscripts_of(state, target, indices);
  state.builder().store(target.storage->memory, subscripts, value);
}

void add_atomically(State& state, const View& target, const Ints& indices, ir::Value* value) {
  const ir::Values subscripts = subscripts_of(state, target, indices);
  state.builder().atomic(Opcode::Add, target.storage->memory, subscripts, value);
}

void assign(State& state, const View& target, Operand source) {
  if (target.storage->recipe && target.storage->home == state.here() && target.is_whole() &&
      !target.is_read_only) {
    return replace_recipe(state, target.storage, std::move(source));
  }
  if (fold_into_product(state, target, source)) return;
  prepare_write(state, target);
  if (source.scalar != nullptr) return copy_elements(state, target, source);
  if (source.array == target) return;
  plan(state, source, target.shape);
  resolve_overlap(state, target, source);
  sweep(state, source, target.shape, [&] { copy_elements(state, target, source); });
}

void sweep(State& state, const Operand& source, const Ints& shape,
           const std::function<void()>& build) {
  const std::set<Int> moves = plan(state, source, shape);
  remark_on_fusion(state, source);
  build_versions(state, moves, build);
}

ir::Value* element(State& state, const Operand& source, const Ints& indices) {
  return Evaluation(state).element(source, indices);
}

void for_each_index(State& state, const Ints& shape, const std::function<void(const Ints&)>& body) {
  ir::Values box;
  for (const Int& extent : shape) {
    if (extent != 1)
      box.insert(box.end(), {state.z.emit(0), state.z.emit(state.z.representative(extent))});
  }
  if (box.empty()) return body(Ints(shape.size()));
  ir::Region* region = state.builder().new_region();
  Scope scope{region, true};
  for (const Int& extent : shape) scope.premises.push_back(extent - 1);
  state.inside(std::move(scope), [&] { body(placeholders(state, shape)); });
  state.builder().parallel(std::move(box), region, {.independent = true});
}

void for_each_step(State& state, const Int& begin, const Int& end,
                   const std::function<void(const Int&)>& body) {
  ir::Region* region = state.builder().new_region();
  state.inside({region, true},
               [&] { body(Int::atom(state.builder().add_argument(region, ir::DType::I64))); });
  state.builder().for_(state.z.emit(begin), state.z.emit(end), {}, region);
}

}  // namespace lanewise::frontend::numpy
