#include "frontend/numpy/sweeps.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "frontend/numpy/footprint.h"
#include "frontend/numpy/fusion.h"
#include "frontend/numpy/indexing.h"
#include "ir/arrays.h"
#include "ir/expr.h"

namespace lanewise::frontend::numpy {
namespace {

using ir::Expr;
using ir::Opcode;

/// Rows go in groups, so that each pass over the vectors serves several.
constexpr int kGroup = 4;
/// Each band of rows has sums of its own, so the result does not depend on the number of threads.
constexpr int kMaxBands = 16;
constexpr int kMinBandRows = 64;

View transposed(const View& matrix) {
  return rearrange(matrix, {matrix.shape[1], matrix.shape[0]}, {1, 0});
}

View column_of(const View& matrix) { return rearrange(matrix, {matrix.shape[0]}, {0, -1}); }

/// A parallel loop that writes the matrix, each row from one index of `axis`.
struct Update {
  ir::Op* loop = nullptr;
  std::size_t axis = 0;
};

/// Any of these may be missing. `across` has the matrix with its packed axis last, and `down` has
/// its transpose.
struct Steps {
  Update update{};
  const MatrixVector* across = nullptr;
  const MatrixVector* down = nullptr;
};

class Sweep {
 public:
  Sweep(State& state, const Steps& steps)
      : state_(state),
        steps_(steps),
        matrix_(steps.across != nullptr ? steps.across->matrix : transposed(steps.down->matrix)),
        columns_(matrix_.shape[1]) {}

  void build() {
    Integers& z = state_.z;
    const Override fast(state_.builder().fast, true);
    const Int rows = matrix_.shape[0];
    const Int bands = z.min(z.floor_divide(rows, kMinBandRows) + 1, kMaxBands);
    const Int height = z.floor_divide(rows, bands) + 1;
    if (steps_.down != nullptr) sums_ = allocate(state_, matrix_.element(), {bands, columns_});
    for_each_index(state_, {bands}, [&](const Ints& band) {
      const Int first = z.multiply(band[0], height);
      sweep_band(band[0], first, z.max(z.min(rows - first, height), 0));
    });
    if (steps_.down != nullptr) add_bands(bands);
  }

 private:
  Expr at(const View& view, const Ints& indices) {
    return {state_.builder(), load(state_, view, indices)};
  }
  ir::Value* zero() { return state_.builder().zero(matrix_.element()); }

  void sweep_band(const Int& band, const Int& first, const Int& length) {
    Integers& z = state_.z;
    if (steps_.down != nullptr) {
      for_each_index(state_, {columns_},
                     [&](const Ints& j) { store(state_, sums_, {band, j[0]}, zero()); });
    }
    for_each_step(state_, 0, z.floor_divide(length + (kGroup - 1), kGroup), [&](const Int& group) {
      const Int top = first + (group * kGroup);
      const Int rows = z.min(length - (group * kGroup), kGroup);
      const Int whole = z.floor_divide(rows, kGroup);
      if (steps_.update.loop != nullptr) update_rows(top, top + rows);
      for_each_step(state_, 0, whole, [&](const Int&) { multiply_rows(band, top, kGroup); });
      for_each_step(state_, whole * kGroup, rows,
                    [&](const Int& k) { multiply_rows(band, top + k, 1); });
    });
  }

  /// Moves the update's loop here, and narrows its box.
  void update_rows(const Int& begin, const Int& end) {
    const auto [loop, axis] = steps_.update;
    const Expr old_end(state_.builder(), loop->operands[(2 * axis) + 1]);
    loop->operands[2 * axis] = state_.z.emit(begin);
    loop->operands[(2 * axis) + 1] = min(old_end, state_.z.emit(end));
    std::erase(loop->parent->ops, loop);
    loop->parent = state_.here();
    loop->parent->ops.push_back(loop);
  }

  void multiply_rows(const Int& band, const Int& first, int rows) {
    if (steps_.across != nullptr) dot_rows(*steps_.across, first, rows);
    if (steps_.down != nullptr) add_rows(*steps_.down, band, first, rows);
  }

  void dot_rows(const MatrixVector& product, const Int& first, int rows) {
    ir::Builder& b = state_.builder();
    ir::Values totals;
    for (int k = 0; k < rows; ++k) totals.push_back(b.slot(matrix_.element(), "total"));
    for_each_index(state_, {columns_}, [&](const Ints& j) {
      for (int k = 0; k < rows; ++k) {
        ir::Value* term = at(matrix_, {first + k, j[0]}) * at(product.vector, j);
        b.create(Opcode::Reduce, {totals[k], term}, {}, {.fast = true});
      }
    });
    for (int k = 0; k < rows; ++k) store(state_, product.result, {first + k}, b.load(totals[k]));
  }

  void add_rows(const MatrixVector& product, const Int& band, const Int& first, int rows) {
    std::vector<Expr> weights;
    weights.reserve(rows);
    for (int k = 0; k < rows; ++k) weights.push_back(at(product.vector, {first + k}));
    for_each_index(state_, {columns_}, [&](const Ints& j) {
      Expr sum = at(sums_, {band, j[0]});
      for (int k = 0; k < rows; ++k) sum = sum + (weights[k] * at(matrix_, {first + k, j[0]}));
      store(state_, sums_, {band, j[0]}, sum);
    });
  }

  void add_bands(const Int& bands) {
    const View& result = steps_.down->result;
    for_each_index(state_, {columns_}, [&](const Ints& j) { store(state_, result, j, zero()); });
    for_each_step(state_, 0, bands, [&](const Int& band) {
      for_each_index(state_, {columns_}, [&](const Ints& j) {
        store(state_, result, j, at(result, j) + at(sums_, {band, j[0]}));
      });
    });
  }

  State& state_;
  const Steps& steps_;
  View matrix_;
  Int columns_;
  View sums_;
};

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

  const Steps steps{.across = is_first_across ? &first : &second,
                    .down = is_first_across ? &second : &first};
  Sweep(state, steps).build();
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
    Steps steps{.update = {op, *axis}};
    (is_across ? steps.across : steps.down) = &product;
    std::erase(state.here()->ops, product.op);
    Sweep(state, steps).build();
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
