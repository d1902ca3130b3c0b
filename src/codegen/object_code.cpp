#include "codegen/object_code.h"

#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/emit_module.h"
#include "codegen/optimize.h"
#include "codegen/unit.h"

namespace lanewise::codegen {

std::string make_object_code(const ir::Module& module, const Machine& machine,
                             const Listings& listings) {
  Unit unit(machine);
  emit_module(module, machine, unit.module);
  unit.verify();
  optimize_for_cpu(unit.module, *unit.target);
  if (listings.llvm) listings.llvm(unit.listing());
  if (listings.assembly)
    listings.assembly(
        unit.write(*llvm::CloneModule(unit.module), llvm::CodeGenFileType::AssemblyFile));
  return unit.write(unit.module, llvm::CodeGenFileType::ObjectFile);
}

}  // namespace lanewise::codegen
