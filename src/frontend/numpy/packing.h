#pragma once

#include "frontend/numpy/state.h"

namespace lanewise::frontend::numpy {

/// `values[mask]`, for two arrays of one axis and one length.
View pack(State& state, const View& mask, const View& values);

}  // namespace lanewise::frontend::numpy
