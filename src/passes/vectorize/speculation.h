#pragma once

#include <vector>

#include "ir/ir.h"
#include "passes/context.h"
#include "passes/vectorize/interior.h"

namespace lanewise::passes {

/// The conditions of a lane loop's guards that depend on data, as in `grid[int(x[p]) + 1]`, and yet
/// can be worked out before an iteration has any effect. They come in stages: the reads behind the
/// conditions of one stage are in bounds once those of the earlier stages hold.
///
/// It lists only guards that every iteration reaches, since the others may well be meant to fail.
std::vector<ir::Values> find_early_tests(const ir::Op& loop, const Interior& interior,
                                         const Context& context);

}  // namespace lanewise::passes
