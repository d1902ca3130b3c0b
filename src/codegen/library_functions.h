#pragma once

#include <vector>

namespace lanewise::codegen {

struct LibraryFunction {
  const char* name;
  const void* address;
};

/// All that compiled code may call by name, whether we emit the call or LLVM does. Nothing is
/// looked up in the process, where another library could have put a symbol of the same name.
std::vector<LibraryFunction> library_functions();

}  // namespace lanewise::codegen
