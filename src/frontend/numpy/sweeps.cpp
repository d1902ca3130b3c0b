#include "frontend/numpy/sweeps.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "frontend/numpy/footprint.h"
#include "frontend/numpy/indexing.h"
#include "frontend/numpy/sweep_loop.h"
#include "ir/arrays.h"

namespace lanewise::frontend::numpy {
namespace {

using ir::Opcode;

View column_of(const View& matrix) { return rearrange(matrix, {matrix.shape[0]}, {0, -1}); }

/// The ops between two products, split into those that may go ahead of the first and the rest.
struct Gap {
  explicit Gap(std::span<ir::Op* const> ops) {
    for (ir::Op* op : ops) {
      const bool is_movable = effect_of(op->code) == ir::Effect::Pure ||
                              op->code == Opcode::Alloc || op->code == Opcode::Check;
      if (is_movable && !needs_rest(*op)) {
        ahead.push_back(op);
        continue;
      }
      rest.push_back(op);
      late.insert(op->results.begin(), op->results.end());
      footprint.add(*op);
      const auto checks = [](const ir::Region* region) { return contains(*region, Opcode::Check); };
      has_late_check |= op->code == Opcode::Check || std::ranges::any_of(op->regions, checks);
    }
  }

  [[nodiscard]] bool needs_rest(const ir::Op& op) const {
    return std::ranges::any_of(op.operands,
                               [&](const ir::Value* value) { return late.contains(value); });
  }

  std::vector<ir::Op*> ahead;
  std::vector<ir::Op*> rest;
  std::set<const ir::Value*> late;
  Footprint footprint;  ///< Of the rest.
  bool has_late_check = false;
};

/// Builds the loop at the end of the region, and then moves it to where the first product was.
bool merge(State& state, const MatrixVector& first, const MatrixVector& second) {
  const bool is_first_across = strides_of(state, first.matrix)[1] == 1;
  const bool is_chained = intersect(second.vector.storage->origins, first.result.storage->origins);
  if (is_chained && (!is_first_across || second.vector != first.result)) return false;
  if (!is_first_across && strides_of(state, second.matrix)[1] != 1) return false;

  std::vector<ir::Op*>& ops = state.here()->ops;
  const auto position = std::ranges::find(ops, first.op) - ops.begin();
  const auto end = std::ranges::find(ops, second.op) - ops.begin() + 1;
  const Gap gap({ops.begin() + position + 1, ops.begin() + end - 1});
  if (gap.has_late_check || gap.needs_rest(*second.op) ||
      !gap.footprint.commutes_with(Footprint(*second.op), state.function)) {
    return false;
  }

  const SweepSteps steps{.across = is_first_across ? &first : &second,
                         .down = is_first_across ? &second : &first};
  build_sweep(state, steps);
  std::vector<ir::Op*> ordered(ops.begin(), ops.begin() + position);
  ordered.insert(ordered.end(), gap.ahead.begin(), gap.ahead.end());
  ordered.insert(ordered.end(), ops.begin() + end, ops.end());
  ordered.insert(ordered.end(), gap.rest.begin(), gap.rest.end());
  ops = std::move(ordered);
  return true;
}

/// The axis of a loop whose index is the row of `matrix` that it writes, if that is all it writes.
std::optional<std::size_t> axis_of_rows(const ir::Op& loop, const View& matrix) {
  if (loop.code != Opcode::Parallel || !loop.attributes.independent || loop.operands.size() != 4)
    return std::nullopt;
  const ir::Values& point = loop.regions[0]->arguments;
  const ir::Op* store = loop.regions[0]->ops.empty() ? nullptr : loop.regions[0]->ops.back();
  int effects = 0;
  ir::walk_inside(loop, [&](const ir::Op& op) {
    const ir::Effect effect = effect_of(op.code);
    effects += effect == ir::Effect::Writes || effect == ir::Effect::Observable ? 1 : 0;
  });
  if (effects != 1 || store->code != Opcode::Store || store->operands[0] != matrix.storage->memory)
    return std::nullopt;
  const ir::Value* row = ir::Access(*store).indices[matrix.is_whole() ? 0 : 1];
  const auto axis = static_cast<std::size_t>(std::ranges::find(point, row) - point.begin());
  if (axis == point.size() || loop.operands[2 * axis]->constant_int() != 0) return std::nullopt;
  return axis;
}

/// Replaces a product with a sweep that also runs the loop that last wrote its matrix.
bool absorb_update(State& state, const MatrixVector& product) {
  const bool is_across = strides_of(state, product.matrix)[1] == 1;
  const View matrix = is_across ? product.matrix : transposed(product.matrix);
  if (strides_of(state, matrix)[1] != 1 || !(matrix.is_whole() || transposed(matrix).is_whole()))
    return false;
  const ir::Value* root = root_of(matrix.storage->memory);
  Footprint passed;
  passed.reads.insert(root_of(product.vector.storage->memory));
  for (ir::Op* op : latest_ops(*state.here())) {
    if (op == product.op) continue;
    if (!Footprint(*op).writes.contains(root)) {
      passed.add(*op);
      continue;
    }
    const std::optional<std::size_t> axis = axis_of_rows(*op, matrix);
    if (!axis || !Footprint(*op).commutes_with(passed, state.function)) return false;
    SweepSteps steps{.update = {op, *axis}};
    (is_across ? steps.across : steps.down) = &product;
    std::erase(state.here()->ops, product.op);
    build_sweep(state, steps);
    return true;
  }
  return false;
}

}  // namespace

bool share_sweep(State& state, const View& target, const View& left, const View& right) {
  const ir::Type element = target.element();
  const bool is_plain = element == ir::DType::F32 || element == ir::DType::F64;
  const bool is_column = right.shape[1] == 1;
  if (!is_plain || is_column == (left.shape[0] == 1) || state.runs_on_gpu ||
      !state.settings.fuses || state.settings.arguments_overlap) {
    return false;
  }
  ir::Op* op = state.here()->ops.back();
  const MatrixVector product =
      is_column ? MatrixVector{op, left, column_of(right), column_of(target)}
                : MatrixVector{op, transposed(right), column_of(transposed(left)),
                               column_of(transposed(target))};
  const std::optional<MatrixVector> earlier = std::exchange(state.last_matrix_vector, product);
  if (std::ranges::count(product.matrix.shape, Int(1)) != 0) return false;
  const bool is_merged = earlier && earlier->op->parent == state.here() &&
                         earlier->matrix == transposed(product.matrix) &&
                         merge(state, *earlier, product);
  if (!is_merged && !absorb_update(state, product)) return false;
  state.last_matrix_vector.reset();
  state.remark(fmt::format("shares one sweep of the matrix with the {} before it, in place of BLAS",
                           is_merged ? "product" : "update"));
  return true;
}

}  // namespace lanewise::frontend::numpy
