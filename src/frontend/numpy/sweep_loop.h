// The loop that runs several steps on one matrix, a few rows at a time. `sweeps.h` finds the steps.
#pragma once

#include <cstddef>

#include "frontend/numpy/state.h"

namespace lanewise::frontend::numpy {

/// A parallel loop that writes the matrix, each row from one index of `axis`.
struct RowUpdate {
  ir::Op* loop = nullptr;
  std::size_t axis = 0;
};

/// Any one of these may be missing. `across` has the matrix with its packed axis last, and `down`
/// has its transpose.
struct SweepSteps {
  RowUpdate update{};
  const MatrixVector* across = nullptr;
  const MatrixVector* down = nullptr;
};

/// Builds at the end of the current region, and moves the update's loop into what it builds. The
/// products' own ops are for the caller to remove.
void build_sweep(State& state, const SweepSteps& steps);

}  // namespace lanewise::frontend::numpy
