#include "codegen/machine.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>
#include <llvm/TargetParser/Triple.h>

namespace lanewise::codegen {
namespace {

void describe_x86(Machine& machine, const llvm::StringMap<bool>& has, int simd_width) {
  const bool has_avx2 = has.lookup("avx2") && has.lookup("fma");
  const bool has_avx512 =
      has.lookup("avx512vl") && has.lookup("avx512bw") && has.lookup("avx512dq");
  int lanes = has_avx2 ? 8 : 4;
  if (has_avx512) lanes = 16;
  if (simd_width > 1 && simd_width < lanes) {
    lanes = simd_width;
    machine.cpu = lanes == 8 ? "x86-64-v3" : "x86-64-v2";
    machine.features.clear();
  }
  machine.name = lanes == 4 ? "SSE" : "AVX2";
  if (lanes == 16) machine.name = "AVX-512";
  machine.register_lanes = lanes;
  machine.has_masked_moves = lanes >= 8;
  machine.target = {.registers = lanes == 16 ? 32 : 16,
                    .has_fma = lanes >= 8,
                    .has_masks = lanes == 16 || simd_width == 16};
}

}  // namespace

Machine host_machine(int simd_width) {
  static const llvm::StringMap<bool> kFeatures = llvm::sys::getHostCPUFeatures();
  static const std::string kCpu = llvm::sys::getHostCPUName().str();
  llvm::SubtargetFeatures features;
  for (const auto& feature : kFeatures) features.AddFeature(feature.first(), feature.second);
  Machine machine{.triple = llvm::sys::getProcessTriple(),
                  .cpu = kCpu,
                  .features = features.getString(),
                  .tuning = kCpu,
                  .name = "NEON",
                  .target = {.registers = 32}};
  if (llvm::Triple(machine.triple).isX86()) describe_x86(machine, kFeatures, simd_width);
  machine.target.simd_width = simd_width != 0 ? simd_width : machine.register_lanes;
  return machine;
}

}  // namespace lanewise::codegen
