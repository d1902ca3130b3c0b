#include "codegen/emit_module.h"

#include <llvm/IR/Module.h>

#include "codegen/cpu_emitter.h"
#include "codegen/object_code.h"
#include "codegen/ptx/ptx.h"

namespace lanewise::codegen {

void emit_module(const ir::Module& module, const Machine& machine, llvm::Module& output) {
  llvm::LLVMContext& context = output.getContext();
  std::vector<llvm::Function*> functions;
  for (const auto& source : module.functions) {
    if (runs_on_gpu(*source)) {
      functions.push_back(nullptr);
      continue;
    }
    const bool is_task = source->task.has_value();
    const std::vector<llvm::Type*> parameters(is_task ? 4 : 3,
                                              llvm::PointerType::getUnqual(context));
    llvm::Function* function = functions.emplace_back(llvm::Function::Create(
        llvm::FunctionType::get(llvm::Type::getVoidTy(context), parameters, false),
        is_task ? llvm::Function::InternalLinkage : llvm::Function::ExternalLinkage,
        is_task ? "task" : kEntrySymbol, output));
    function->setDoesNotThrow();
    function->addFnAttr("tune-cpu", machine.tuning);
    function->addFnAttr("prefer-vector-width", std::to_string(32 * machine.register_lanes));
    function->addFnAttr("min-legal-vector-width", std::to_string(32 * machine.register_lanes));
    // A frame with large local arrays must not step over the stack's guard page.
    function->addFnAttr("probe-stack", "inline-asm");
  }
  for (std::size_t k = 0; k < functions.size(); ++k) {
    if (functions[k] != nullptr) CpuEmitter(module, functions, k, machine).emit_function();
  }
}

}  // namespace lanewise::codegen
