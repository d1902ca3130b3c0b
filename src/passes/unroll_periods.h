#pragma once

#include <cstddef>

#include "ir/ir.h"

namespace lanewise::passes {

/// The few iterations after which a small parallel loop repeats a pattern along `axis`; or 1.
/// The pattern is that of an array placed in short blocks, or of a test such as `(i + j) % 2`.
int find_period(const ir::Op& loop, std::size_t axis);

/// Unrolls each scalar parallel loop by the period of its last axis. In each copy, the place in a
/// block is a constant and the test is invariant, so an address is a base plus a displacement.
/// Lanes would gather every element, or leave half of themselves idle.
///
/// Expects: logical indices, and lanes chosen.
/// Ensures: iterations keep their order.
void unroll_periods(ir::Function& function);

}  // namespace lanewise::passes
