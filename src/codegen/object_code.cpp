#include "codegen/object_code.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <memory>

#include "codegen/emit_module.h"
#include "codegen/optimize.h"
#include "support/assert.h"

namespace lanewise::codegen {
namespace {

std::unique_ptr<llvm::TargetMachine> make_target_machine(const Machine& machine) {
  static const bool kHasFailed =
      llvm::InitializeNativeTarget() || llvm::InitializeNativeTargetAsmPrinter();
  const llvm::Triple triple(machine.triple);
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  LW_ASSERT(!kHasFailed && target != nullptr, "LLVM cannot make code for this processor: " + error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, machine.cpu, machine.features, options, llvm::Reloc::PIC_,
                                  llvm::CodeModel::Small, llvm::CodeGenOptLevel::Default));
}

std::string emit_file(llvm::Module& module, llvm::TargetMachine& machine,
                      llvm::CodeGenFileType type) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  const bool has_failed = machine.addPassesToEmitFile(passes, stream, nullptr, type);
  LW_ASSERT(!has_failed, "LLVM cannot write this kind of file");
  passes.run(module);
  return bytes.str().str();
}

}  // namespace

std::string make_object_code(const ir::Module& module, const Machine& machine,
                             const Listings& listings) {
  const std::unique_ptr<llvm::TargetMachine> target = make_target_machine(machine);
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module output("kernel", context);
  output.setTargetTriple(target->getTargetTriple());
  output.setDataLayout(target->createDataLayout());
  emit_module(module, machine, output);

  // LLVM ends the process on bad IR, so our mistakes must be caught first.
  std::string text;
  llvm::raw_string_ostream stream(text);
  LW_ASSERT(!llvm::verifyModule(output, &stream), "bad LLVM IR: " + text);

  optimize(output, *target);
  if (listings.llvm) {
    output.print(stream, nullptr);
    listings.llvm(text);
  }
  if (listings.assembly) {
    listings.assembly(
        emit_file(*llvm::CloneModule(output), *target, llvm::CodeGenFileType::AssemblyFile));
  }
  return emit_file(output, *target, llvm::CodeGenFileType::ObjectFile);
}

}  // namespace lanewise::codegen
