#pragma once

#include <vector>

#include "ir/ir.h"

namespace lanewise::ir {

/// For each parameter of the entry function, whether it is an array that the kernel may write.
std::vector<bool> written_parameters(const Module& module);

}  // namespace lanewise::ir
