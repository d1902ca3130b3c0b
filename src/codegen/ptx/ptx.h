#pragma once

#include <cstdint>
#include <string>

#include "codegen/machine.h"
#include "codegen/object_code.h"
#include "ir/ir.h"
#include "runtime/device_abi.h"

namespace lanewise::codegen {

/// The newest architecture that LLVM and the driver both know and that is no newer than the card.
/// Throws `CompileError` if there is none.
Machine cuda_machine(int compute_capability, int driver_version);

/// Whether every function but the entry runs on a GPU.
bool is_for_gpu(const ir::Module& module);

inline std::string device_entry_name(std::int64_t function) {
  return "task" + std::to_string(function);
}

/// The module's GPU tasks. Throws `CompileError` if they need libdevice and it cannot be read.
abi::DeviceCode make_device_code(const ir::Module& module, const Machine& machine,
                                 const std::string& libdevice, const Listings& listings = {});

}  // namespace lanewise::codegen
