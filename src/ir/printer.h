#pragma once

#include <string>

#include "ir/ir.h"

namespace lanewise::ir {

/// The text form, which `parse_module` reads back. Sites are left out.
std::string to_string(const Module& module);

/// Text that two modules share exactly when they compile to the same code: it has sites, but no
/// names.
std::string canonical_text(const Module& module);
/// Likewise for two functions of one module.
std::string canonical_text(const Function& function);

}  // namespace lanewise::ir
