#pragma once

#include <string_view>

#include "ir/ir.h"
#include "ir/lexer.h"

namespace lanewise::ir {

/// Reads what `to_string` writes. Each op's site is its line number. The result is not verified.
/// Throws `ParseError`.
Module parse_module(std::string_view text);

}  // namespace lanewise::ir
