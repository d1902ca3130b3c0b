#pragma once

#include "ir/ir.h"
#include "passes/simplify/folder.h"

namespace lanewise::passes {

/// A simpler value for an elementwise op of this type that has not been built yet, or null.
ir::Value* apply_rules(Folder& folder, const ir::Op& op, const ir::Type& type);

}  // namespace lanewise::passes
