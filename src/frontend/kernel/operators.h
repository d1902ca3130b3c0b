// Arithmetic on IR numbers by the kernel language's typing rules.
#pragma once

#include "frontend/context.h"

namespace lanewise::frontend::kernel {

ir::Value* apply_unary(Context& context, Syntax op, ir::Value* x);
/// Takes comparisons too.
ir::Value* apply_binary(Context& context, Syntax op, ir::Value* a, ir::Value* b);

/// An elementwise op on operands promoted to their common type.
ir::Value* apply_promoted(Context& context, ir::Opcode code, ir::Values operands);
/// Likewise, but integers first become `default_fp`.
ir::Value* apply_real(Context& context, ir::Opcode code, ir::Values operands);
/// `apply_promoted` for a quotient or remainder. In debug mode, it checks an integer divisor.
ir::Value* apply_division(Context& context, ir::Opcode code, ir::Value* a, ir::Value* b);
/// The result has the dtype of `x`.
ir::Value* apply_shift(Context& context, ir::Opcode code, ir::Value* x, ir::Value* count);
ir::Value* apply_select(Context& context, ir::Value* condition, ir::Value* a, ir::Value* b);
/// Combines the values from left to right.
ir::Value* apply_fold(Context& context, ir::Opcode code, ir::ValueSpan values);

/// `what` names the operator or function.
void require_integers(Context& context, const char* what, const ir::Values& operands);

}  // namespace lanewise::frontend::kernel
