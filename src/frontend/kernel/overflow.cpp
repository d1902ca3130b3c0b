#include "frontend/kernel/overflow.h"

#include "frontend/kernel/messages.h"
#include "frontend/kernel/numbers.h"

namespace lanewise::frontend::kernel {
namespace {

using ir::Opcode;

/// Null for an operator that cannot wrap.
const char* operation_name(Syntax op) {
  // clang-format off
  switch (op) {
    case Syntax::Add:    return "Addition";
    case Syntax::Sub:    return "Subtraction";
    case Syntax::Mult:   return "Multiplication";
    case Syntax::LShift: return "Shift left";
    default:             return nullptr;
  }
  // clang-format on
}

/// All three values have one type.
ir::Value* has_wrapped(ir::Builder& builder, Syntax op, ir::Value* a, ir::Value* b,
                       ir::Value* result) {
  const auto apply = [&](Opcode code, ir::Value* x, ir::Value* y) {
    return builder.apply(code, {x, y});
  };
  ir::Value* zero = builder.zero(a->type);
  if (op == Syntax::LShift) return apply(Opcode::Ne, apply(Opcode::Shr, result, b), a);
  if (op != Syntax::Mult) {
    // Exactly when it wraps, the result lies on the wrong side of `a`.
    ir::Value* moved_back = apply(op == Syntax::Add ? Opcode::Lt : Opcode::Gt, result, a);
    return apply(Opcode::Ne, moved_back, apply(Opcode::Lt, b, zero));
  }
  ir::Value* loses_factor = apply(Opcode::And, apply(Opcode::Ne, b, zero),
                                  apply(Opcode::Ne, apply(Opcode::TruncDiv, result, b), a));
  // MIN * -1 divides back to MIN, and shows only in its sign.
  ir::Value* all_negative =
      apply(Opcode::Lt, apply(Opcode::And, apply(Opcode::And, a, b), result), zero);
  return apply(Opcode::Or, loses_factor, all_negative);
}

}  // namespace

void report_overflow(Context& context, Syntax op, ir::Value* a, ir::Value* b, ir::Value* result) {
  const ir::Type& type = result->type;
  const char* operation = context.options.debug ? operation_name(op) : nullptr;
  if (operation == nullptr || ir::is_float(type.dtype()) || type.dtype() == ir::DType::U1 ||
      !type.is_scalar()) {
    return;
  }
  ir::Builder& builder = context.builder();
  ir::Value* wrapped =
      has_wrapped(builder, op, coerce(context, a, type), coerce(context, b, type), result);
  const SourceSpan span = context.span();
  Message message(context);
  message.append_text(fmt::format("{} overflow detected in File \"{}\", line {}, in {}:\n{}\n",
                                  operation, span.text->path, span.line,
                                  context.location.definition->name, span.excerpt()));
  builder.create(Opcode::Print, {wrapped}, {}, {.text = message.format()});
}

}  // namespace lanewise::frontend::kernel
