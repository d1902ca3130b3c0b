#pragma once

#include "ir/ir.h"
#include "passes/context.h"

namespace lanewise::passes {

/// Cuts one axis of a box into strips, and makes the loop over strips the outermost, so that what a
/// strip uses again is still in the cache. Each point runs its own ops in their order, so no bit of
/// a result changes. Three kinds of nest gain from it:
///
/// - Neighbouring parallel loops over one box, in which each point works along a line of its own.
///   A strip goes through them all, and an array that only they use shrinks to one strip.
/// - A serial loop whose parallel loops read the same columns of a matrix in every iteration.
/// - One box that reads a matrix across its layout, or all its columns for every row.
///
/// Expects: scalarised code with logical indices, simplified, and with invariants hoisted.
void tile_loops(ir::Function& function, Context& context);

}  // namespace lanewise::passes
