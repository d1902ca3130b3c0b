#pragma once

#include <memory>

#include "compiler/executable.h"
#include "ir/ir.h"

namespace lanewise::compiler {

/// Runs `module` as it is on the reference interpreter, on the calling thread.
std::shared_ptr<Executable> make_interpreted(ir::Module module);

}  // namespace lanewise::compiler
