// All that shapes machine code, apart from the IR and the variant.
#pragma once

#include <string>
#include <string_view>

#include "compiler/options.h"

namespace lanewise::compiler {

/// The linker's hash of the binary that holds this compiler and its LLVM. Empty if it left none.
std::string_view build_id();

/// A digest of the build, the options, this processor, and the card with its math library.
std::string fingerprint_of(const Options& options);

}  // namespace lanewise::compiler
