#pragma once

#include <memory>

#include "compiler/artifact.h"
#include "compiler/dump.h"
#include "compiler/executable.h"
#include "compiler/history.h"
#include "compiler/options.h"
#include "ir/ir.h"

namespace lanewise::compiler {

/// Takes a copy of `source` through the pipeline to machine code for this processor.
Artifact make_artifact(const ir::Module& source, const Options& options, Variant variant,
                       Method method, const Dump& dump, History& history);

/// Links the code into this process. It runs no pass and needs no LLVM target.
std::shared_ptr<Executable> load(Artifact artifact);

}  // namespace lanewise::compiler
