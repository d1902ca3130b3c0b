#pragma once

#include <optional>
#include <string>

#include "ir/ir.h"

namespace lanewise::ir {

/// How `op` breaks its typing rule, if it does. It does not look at ops nested in `op`.
std::optional<std::string> typing_fault(const Op& op, const Module& module);

}  // namespace lanewise::ir
