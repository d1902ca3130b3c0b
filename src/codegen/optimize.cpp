#include "codegen/optimize.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/JumpThreading.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/LoopRotation.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>

namespace lanewise::codegen {
namespace {

struct Managers {
  explicit Managers(llvm::TargetMachine& machine) : builder(&machine) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
  }

  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
};

/// The back end would turn `x < 0 ? x : 0` into PTX's `min`, which gives -0 where this gives 0.
void keep_float_selects(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction);
      if (select == nullptr || !select->getType()->isFloatingPointTy() ||
          !llvm::isa<llvm::FCmpInst>(select->getCondition()))
        continue;
      select->setCondition(llvm::IRBuilder<>(select).CreateFreeze(select->getCondition()));
    }
  }
}

}  // namespace

void optimize_for_gpu(llvm::Module& module, llvm::TargetMachine& machine) {
  Managers managers(machine);
  managers.builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2)
      .run(module, managers.modules);
  keep_float_selects(module);
}

void optimize_for_cpu(llvm::Module& module, llvm::TargetMachine& machine) {
  Managers managers(machine);
  llvm::FunctionPassManager passes;
  passes.addPass(llvm::SROAPass(llvm::SROAOptions::PreserveCFG));  // Accumulators.
  passes.addPass(llvm::EarlyCSEPass());
  passes.addPass(llvm::SimplifyCFGPass());
  passes.addPass(
      llvm::JumpThreadingPass());  // Joins a guard with its access, and flags with exits.
  passes.addPass(llvm::createFunctionToLoopPassAdaptor(llvm::LoopRotatePass()));
  passes.addPass(llvm::ADCEPass());
  passes.addPass(llvm::SimplifyCFGPass());
  llvm::createModuleToFunctionPassAdaptor(std::move(passes)).run(module, managers.modules);
}

}  // namespace lanewise::codegen
