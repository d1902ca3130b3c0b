#pragma once

#include <optional>
#include <string>

#include "ir/ir.h"

namespace lanewise::ir {

struct Violation {
  const Op* op;  ///< Null if the fault is in what a function returns.
  std::string message;
};

/// The first place where `module` breaks the rules of `ops.def`, if any.
std::optional<Violation> find_violation(const Module& module);

/// Throws `InternalError` for a violation, blaming `author` (a pass or a front end).
void verify(const Module& module, std::string_view author);

}  // namespace lanewise::ir
