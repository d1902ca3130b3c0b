#pragma once

#include <vector>

#include "compiler/pipeline.h"

namespace lanewise::compiler {

/// False under `LANEWISE_OPTIMIZE=0`, which shows whether an optimisation is at fault.
bool is_optimizing();

/// The steps of the pipeline that `codegen` cannot do without.
std::vector<Pass> lowerings();

}  // namespace lanewise::compiler
