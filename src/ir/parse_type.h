#pragma once

#include "ir/lexer.h"
#include "ir/scalar.h"
#include "ir/type.h"

namespace lanewise::ir {

Type parse_type(Lexer& lexer);
Scalar parse_constant(Lexer& lexer);

}  // namespace lanewise::ir
