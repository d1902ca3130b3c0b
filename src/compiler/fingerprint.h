// All that shapes machine code, apart from the IR and the variant.
#pragma once

#include <string>
#include <string_view>

#include "compiler/options.h"

namespace lanewise::compiler {

/// The linker's hash of the binary that holds this compiler and its LLVM. Empty if it left none.
std::string_view build_id();

/// Digests, kept apart so that a user can tell which of them caused a miss.
struct Fingerprint {
  std::string options;  ///< With the card and its math library.
  std::string processor;
  std::string build;
};

Fingerprint fingerprint_of(const Options& options);

}  // namespace lanewise::compiler
