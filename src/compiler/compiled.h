#pragma once

#include <memory>

#include "compiler/dump.h"
#include "compiler/executable.h"
#include "compiler/options.h"
#include "ir/ir.h"

namespace lanewise::compiler {

/// Takes `module` through the pipeline to machine code for this processor.
std::shared_ptr<Executable> make_compiled(ir::Module module, const Options& options,
                                          Variant variant, const Dump& dump);

}  // namespace lanewise::compiler
