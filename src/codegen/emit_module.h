#pragma once

#include "codegen/machine.h"
#include "ir/ir.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace lanewise::codegen {

/// Translates the host program and its CPU tasks into `output`, as `runtime/launch_abi.h`
/// describes.
void emit_module(const ir::Module& module, const Machine& machine, llvm::Module& output);

}  // namespace lanewise::codegen
