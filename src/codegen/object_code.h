#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "codegen/machine.h"
#include "ir/ir.h"

namespace lanewise::codegen {

/// The symbol of the kernel's `abi::HostEntry`.
inline constexpr const char* kEntrySymbol = "lanewise_entry";

/// Where to show intermediate results, if anywhere.
struct Listings {
  std::function<void(std::string_view)> llvm;
  std::function<void(std::string_view)> assembly;
};

/// A relocatable object file for a module that has been through the whole pipeline.
std::string make_object_code(const ir::Module& module, const Machine& machine,
                             const Listings& listings = {});

}  // namespace lanewise::codegen
