#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <memory>
#include <string>

#include "codegen/machine.h"

namespace lanewise::codegen {

/// An LLVM module with all that it needs. Units share nothing, so each can have its own thread.
struct Unit {
  explicit Unit(const Machine& machine);

  /// LLVM ends the process on bad IR, so our mistakes must be caught first.
  void verify() const;
  [[nodiscard]] std::string listing() const;
  /// Runs the back end on `module` or a clone of it, which this uses up.
  std::string write(llvm::Module& code, llvm::CodeGenFileType type) const;

  std::unique_ptr<llvm::TargetMachine> target;
  llvm::LLVMContext context;
  llvm::Module module{"kernel", context};
};

}  // namespace lanewise::codegen
