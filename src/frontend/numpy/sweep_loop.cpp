#include "frontend/numpy/sweep_loop.h"

#include <vector>

#include "frontend/numpy/fusion.h"
#include "frontend/numpy/indexing.h"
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

class Sweep {
 public:
  Sweep(State& state, const SweepSteps& steps)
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
  const SweepSteps& steps_;
  View matrix_;
  Int columns_;
  View sums_;
};

}  // namespace

void build_sweep(State& state, const SweepSteps& steps) { Sweep(state, steps).build(); }

}  // namespace lanewise::frontend::numpy
