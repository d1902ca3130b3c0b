#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/machine.h"
#include "ir/ir.h"
#include "support/cancellation.h"

namespace lanewise::codegen {

/// The symbol of the kernel's `abi::HostEntry`.
inline constexpr const char* kEntrySymbol = "lanewise_entry";
/// A task's symbol is this and its number in the module.
inline constexpr const char* kTaskPrefix = "task";

/// Where to show intermediate results, if anywhere.
struct Listings {
  std::function<void(std::string_view)> llvm;
  std::function<void(std::string_view)> assembly;
};

struct Effort {
  int threads = 1;
  bool is_thrifty = false;  ///< Gives up a little of the code's speed for much of LLVM's time.
  Cancellation cancellation{};
};

/// Relocatable object files, to be linked together, for a module that has been through the whole
/// pipeline. For a GPU, they hold only the host program.
std::vector<std::string> make_object_code(const ir::Module& module, const Machine& machine,
                                          Effort effort, const Listings& listings = {});

}  // namespace lanewise::codegen
