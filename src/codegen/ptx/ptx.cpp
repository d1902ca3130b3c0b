#include "codegen/ptx/ptx.h"

#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <array>

#include "codegen/optimize.h"
#include "codegen/ptx/ptx_emitter.h"
#include "codegen/unit.h"
#include "ir/call_graph.h"
#include "support/assert.h"
#include "support/compile_error.h"

namespace lanewise::codegen {
namespace {

/// With the oldest PTX that has it, and the oldest driver that reads that PTX.
struct Architecture {
  int capability;
  int ptx;
  int driver;
};

/// Newest first. Before sm_70, a warp's threads cannot wait for each other.
constexpr std::array<Architecture, 8> kArchitectures{{{120, 87, 12080},
                                                      {100, 86, 12070},
                                                      {90, 78, 11080},
                                                      {89, 78, 11080},
                                                      {86, 71, 11010},
                                                      {80, 70, 11000},
                                                      {75, 63, 10000},
                                                      {70, 63, 10000}}};

CompileError missing_libdevice(const std::string& why) {
  return CompileError(CompileError::Kind::General, {},
                      "math functions on CUDA need NVIDIA's libdevice, which " + why)
      .help("pip install 'lanewise[cuda]'");
}

void link_libdevice(Unit& unit, const std::string& path) {
  const auto is_wanted = [](const llvm::Function& function) {
    return function.getName().starts_with("__nv_");
  };
  if (std::ranges::none_of(unit.module, is_wanted)) return;
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) throw missing_libdevice(path.empty() ? "was not found" : "cannot be read at " + path);
  // It names its values, and the reader refuses to drop the names of a lazy module.
  unit.context.setDiscardValueNames(false);
  auto library = llvm::getOwningLazyBitcodeModule(std::move(*file), unit.context);
  if (!library)
    throw missing_libdevice(
        fmt::format("is damaged at {}: {}", path, toString(library.takeError())));
  (*library)->setTargetTriple(unit.module.getTargetTriple());
  (*library)->setDataLayout(unit.module.getDataLayout());
  const bool has_failed =
      llvm::Linker::linkModules(unit.module, std::move(*library), llvm::Linker::LinkOnlyNeeded);
  LW_ASSERT(!has_failed, "libdevice does not link");
  for (llvm::GlobalValue& value : unit.module.global_values()) {
    if (!value.isDeclaration() && !value.getName().starts_with("task"))
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

}  // namespace

Machine cuda_machine(int compute_capability, int driver_version) {
  const auto* best = std::ranges::find_if(kArchitectures, [&](const Architecture& known) {
    return known.capability <= compute_capability && known.driver <= driver_version;
  });
  if (best == kArchitectures.end()) {
    throw CompileError(
        CompileError::Kind::General, {},
        fmt::format("CUDA needs compute capability 7.0 and a driver for CUDA 10, but found {}.{} "
                    "and CUDA {}",
                    compute_capability / 10, compute_capability % 10, driver_version / 1000))
        .help("use lw.init(arch=lw.cpu)");
  }
  const std::string name = fmt::format("sm_{}", best->capability);
  return {.triple = "nvptx64-nvidia-cuda",
          .cpu = name,
          .features = fmt::format("+ptx{}", best->ptx),
          .name = "CUDA " + name,
          .target = {.is_gpu = true, .simd_width = 1}};
}

bool is_for_gpu(const ir::Module& module) {
  const auto task = std::ranges::find_if(
      module.functions, [](const auto& function) { return function->task.has_value(); });
  return task != module.functions.end() && (*task)->task->block_size != 0;
}

abi::DeviceCode make_device_code(const ir::Module& module, const Machine& machine,
                                 const std::string& libdevice, const Listings& listings) {
  abi::DeviceCode code;
  Unit unit(machine);
  emit_device_module(module, machine, unit.module, code.messages);
  if (unit.module.empty()) return code;
  if (std::ranges::count(ir::CallGraph(module).closes_cycle, true) != 0)
    code.stack_bytes = machine.target.stack_bytes;
  unit.verify();
  link_libdevice(unit, libdevice);
  optimize_for_gpu(unit.module, *unit.target);
  if (listings.llvm) listings.llvm(unit.listing());
  code.ptx = unit.write(unit.module, llvm::CodeGenFileType::AssemblyFile);
  if (listings.assembly) listings.assembly(code.ptx);
  return code;
}

}  // namespace lanewise::codegen
