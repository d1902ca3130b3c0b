#pragma once

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace lanewise::codegen {

/// Tidies LLVM IR ahead of instruction selection. Our own passes have done the real work, so this
/// is a short list and not `-O3`. InstCombine stays out of it: it narrows masks to one bit a lane,
/// which machines without mask registers then repack in every block.
void optimize_for_cpu(llvm::Module& module, llvm::TargetMachine& machine);

/// The standard pipeline, which also inlines and specialises what came from libdevice.
void optimize_for_gpu(llvm::Module& module, llvm::TargetMachine& machine);

}  // namespace lanewise::codegen
