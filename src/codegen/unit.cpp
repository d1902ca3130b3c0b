#include "codegen/unit.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>

#include <mutex>

#include "support/assert.h"

namespace lanewise::codegen {
namespace {

/// LLVM's scheduler compares each access with up to a thousand others of its block, which is
/// quadratic in an unrolled scatter. This copy of LLVM is ours alone, and so are its options.
void limit_scheduler() {
  constexpr llvm::StringLiteral kName = "dag-maps-huge-region";
  if (llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(kName))
    option->addOccurrence(0, kName, "32");
}

void register_targets() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

}  // namespace

Unit::Unit(const Machine& machine) {
  static std::once_flag once;
  std::call_once(once, [] {
    register_targets();
    limit_scheduler();
  });
  const llvm::Triple triple(machine.triple);
  std::string error;
  const llvm::Target* kind = llvm::TargetRegistry::lookupTarget(triple, error);
  LW_ASSERT(kind != nullptr, "LLVM cannot make code for this processor: " + error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  target.reset(kind->createTargetMachine(triple, machine.cpu, machine.features, options,
                                         llvm::Reloc::PIC_, llvm::CodeModel::Small,
                                         llvm::CodeGenOptLevel::Default));
  context.setDiscardValueNames(true);
  module.setTargetTriple(triple);
  module.setDataLayout(target->createDataLayout());
}

void Unit::verify() const {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  LW_ASSERT(!llvm::verifyModule(module, &stream), "bad LLVM IR: " + faults);
}

std::string Unit::listing() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, nullptr);
  return text;
}

std::string Unit::write(llvm::Module& code, llvm::CodeGenFileType type) const {
  llvm::SmallString<0> bytes;
  {
    llvm::raw_svector_ostream stream(bytes);
    llvm::legacy::PassManager passes;
    const bool has_failed = target->addPassesToEmitFile(passes, stream, nullptr, type);
    LW_ASSERT(!has_failed, "LLVM cannot write this kind of file");
    passes.run(code);
  }
  return bytes.str().str();
}

}  // namespace lanewise::codegen
