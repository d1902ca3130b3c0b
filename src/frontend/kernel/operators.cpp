#include "frontend/kernel/operators.h"

#include <cmath>
#include <cstdlib>

#include "frontend/kernel/numbers.h"
#include "support/assert.h"

namespace lanewise::frontend::kernel {
namespace {

using ir::DType;
using ir::Opcode;

constexpr int kLargestExpandedPower = 64;

ir::Value* apply_as(Context& context, Opcode code, ir::Values operands, const ir::Type& type) {
  for (ir::Value*& operand : operands) operand = coerce(context, operand, type);
  return context.builder().apply(code, std::move(operands));
}

/// In debug mode, ends the launch unless every component of `x` compares so with zero.
void check_against_zero(Context& context, Opcode comparison, ir::Value* x, const char* message) {
  if (!context.options.debug || x->type.shape().size() == 0) return;
  ir::Builder& builder = context.builder();
  ir::Value* holds = builder.apply(comparison, {x, builder.zero(x->type)});
  builder.check(apply_fold(context, Opcode::And, builder.components(holds)), message);
}

/// By repeated squaring.
ir::Value* expand_power(ir::Builder& builder, ir::Value* base, std::int64_t exponent) {
  if (exponent == 0) return builder.integer(base->type, 1);
  if (exponent == 1) return base;
  if (exponent < 0) {
    ir::Value* denominator = expand_power(builder, base, -exponent);
    return builder.apply(Opcode::Div, {builder.integer(base->type, 1), denominator});
  }
  ir::Value* root = expand_power(builder, base, exponent / 2);
  ir::Value* square = builder.apply(Opcode::Mul, {root, root});
  return exponent % 2 == 0 ? square : builder.apply(Opcode::Mul, {square, base});
}

ir::Value* power(Context& context, ir::Value* base, ir::Value* exponent) {
  const ir::Type common = common_type(context, std::array{base, exponent});
  const std::optional<ir::Scalar> constant = exponent->constant();
  const double known = constant ? constant->as_float() : NAN;
  const bool is_small = std::abs(known) <= kLargestExpandedPower && known == std::trunc(known);
  if (ir::is_float(exponent->dtype())) {
    // A square is rounded once either way, so it needs no licence from fast math.
    if (is_small && (context.options.fast_math || known == 2)) {
      return expand_power(context.builder(), coerce(context, base, common), std::lround(known));
    }
    return apply_as(context, Opcode::Pow, {base, exponent}, common);
  }
  if (ir::is_integer(base->dtype())) {
    if (known < 0) {
      throw context.error(ErrorKind::Type, "an integer cannot be raised to a negative power")
          .help("cast the base to a float");
    }
    if (!constant) {
      check_against_zero(context, Opcode::Ge, exponent, "an integer is raised to a negative power");
    }
  }
  if (is_small) return expand_power(context.builder(), base, std::lround(known));
  ir::Values operands;
  for (ir::Value* x : {base, exponent}) {
    operands.push_back(coerce(context, x, common.with_dtype(x->dtype())));
  }
  return context.builder().apply(Opcode::PowInt, std::move(operands));
}

/// A vector is a row on the left and a column on the right.
ir::Value* matrix_product(Context& context, ir::Value* a, ir::Value* b) {
  const ir::Shape left = a->type.shape();
  const ir::Shape right = b->type.shape();
  const int inner = left.extent(left.rank - 1);
  if (left.rank == 0 || right.rank == 0 || inner != right.rows || inner == 0) {
    throw context.error(ErrorKind::Type, "the shapes of {} and {} do not match for `@`",
                        describe(a->type), describe(b->type));
  }
  const DType dtype = promote(a->dtype(), b->dtype());
  ir::Builder& builder = context.builder();
  const ir::Values lefts = builder.components(builder.cast(a, dtype));
  const ir::Values rights = builder.components(builder.cast(b, dtype));
  const int rows = left.rank == 2 ? left.rows : 1;
  ir::Values entries;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < right.cols; ++j) {
      ir::Values terms;
      for (int k = 0; k < inner; ++k) {
        context.count_expansion();
        terms.push_back(
            builder.apply(Opcode::Mul, {lefts[(i * inner) + k], rights[(k * right.cols) + j]}));
      }
      entries.push_back(apply_fold(context, Opcode::Add, terms));
    }
  }
  const int rank = left.rank + right.rank - 2;
  const ir::Shape shape = rank == 2   ? ir::Shape::matrix(rows, right.cols)
                          : rank == 1 ? ir::Shape::vector(rows * right.cols)
                                      : ir::Shape{};
  return builder.make(shape, std::move(entries));
}

}  // namespace

void require_integers(Context& context, const char* what, const ir::Values& operands) {
  for (const ir::Value* operand : operands) {
    if (ir::is_integer(operand->dtype())) continue;
    throw context
        .error(ErrorKind::Type, "`{}` takes integers, not {}", what, describe(operand->type))
        .help("convert with int(), or read the bits with lw.bit_cast()");
  }
}

ir::Value* apply_promoted(Context& context, Opcode code, ir::Values operands) {
  const ir::Type type = common_type(context, operands);
  if (type.dtype() == DType::U1 && (code == Opcode::Add || code == Opcode::Sub)) {
    context.warn("a sum or difference of u1 values is one bit wide; to count, convert with int()");
  }
  return apply_as(context, code, std::move(operands), type);
}

ir::Value* apply_real(Context& context, Opcode code, ir::Values operands) {
  for (ir::Value*& operand : operands) {
    if (ir::is_float(operand->dtype())) continue;
    operand = coerce(context, operand, operand->type.with_dtype(context.options.default_fp));
  }
  return apply_promoted(context, code, std::move(operands));
}

ir::Value* apply_division(Context& context, Opcode code, ir::Value* a, ir::Value* b) {
  if (ir::is_integer(promote(a->dtype(), b->dtype()))) {
    check_against_zero(context, Opcode::Ne, b, "integer division by zero");
  } else if (code == Opcode::TruncDiv) {
    code = Opcode::Div;
  }
  return apply_promoted(context, code, {a, b});
}

ir::Value* apply_shift(Context& context, Opcode code, ir::Value* x, ir::Value* count) {
  const ir::Type type = common_type(context, std::array{x, count}).with_dtype(x->dtype());
  if (ir::bit_width(count->dtype()) > ir::bit_width(x->dtype())) {
    // A large count must not wrap to a small one.
    ir::Builder& builder = context.builder();
    ir::Value* wide =
        coerce(context, count, count->type.with_dtype(ir::unsigned_of(count->dtype())));
    const int width = ir::bit_width(x->dtype());
    const auto known = count->constant_int();
    if (!known || *known < 0 || *known > width) {
      count = builder.apply(Opcode::Min, {wide, builder.integer(wide->type, width)});
    }
  }
  return apply_as(context, code, {x, count}, type);
}

ir::Value* apply_select(Context& context, ir::Value* condition, ir::Value* a, ir::Value* b) {
  const ir::Shape shape = common_type(context, std::array{condition, a, b}).shape();
  const ir::Type type(promote(a->dtype(), b->dtype()), shape);
  ir::Values operands{coerce(context, condition, {DType::U1, shape}), coerce(context, a, type),
                      coerce(context, b, type)};
  return context.builder().apply(Opcode::Select, std::move(operands));
}

ir::Value* apply_fold(Context& context, Opcode code, ir::ValueSpan values) {
  if (values.empty()) throw context.error(ErrorKind::Type, "there are no values to combine");
  ir::Value* result = values.front();
  for (ir::Value* next : values.subspan(1)) result = apply_promoted(context, code, {result, next});
  return result;
}

ir::Value* apply_unary(Context& context, Syntax op, ir::Value* x) {
  ir::Builder& builder = context.builder();
  switch (op) {
    case Syntax::UAdd:
      return x;
    case Syntax::USub:
      return builder.apply(Opcode::Neg, {x});
    case Syntax::Not:
      return builder.apply(Opcode::Not, {builder.cast(x, DType::U1)});
    case Syntax::Invert:
      require_integers(context, "~", {x});
      return builder.apply(Opcode::Not, {x});
    default:
      LW_UNREACHABLE("not a unary operator");
  }
}

ir::Value* apply_binary(Context& context, Syntax op, ir::Value* a, ir::Value* b) {
  const auto promoted = [&](Opcode code) { return apply_promoted(context, code, {a, b}); };
  const auto bitwise = [&](Opcode code) {
    require_integers(context, spelling(op), {a, b});
    const bool is_shift = code == Opcode::Shl || code == Opcode::Shr;
    return is_shift ? apply_shift(context, code, a, b) : promoted(code);
  };
  // clang-format off
  switch (op) {
    case Syntax::Add:      return promoted(Opcode::Add);
    case Syntax::Sub:      return promoted(Opcode::Sub);
    case Syntax::Mult:     return promoted(Opcode::Mul);
    case Syntax::MatMult:  return matrix_product(context, a, b);
    case Syntax::Div:      return apply_real(context, Opcode::Div, {a, b});
    case Syntax::FloorDiv: return apply_division(context, Opcode::FloorDiv, a, b);
    case Syntax::Mod:      return apply_division(context, Opcode::Mod, a, b);
    case Syntax::Pow:      return power(context, a, b);
    case Syntax::LShift:   return bitwise(Opcode::Shl);
    case Syntax::RShift:   return bitwise(Opcode::Shr);
    case Syntax::BitAnd:   return bitwise(Opcode::And);
    case Syntax::BitOr:    return bitwise(Opcode::Or);
    case Syntax::BitXor:   return bitwise(Opcode::Xor);
    case Syntax::Eq:       return promoted(Opcode::Eq);
    case Syntax::NotEq:    return promoted(Opcode::Ne);
    case Syntax::Lt:       return promoted(Opcode::Lt);
    case Syntax::LtE:      return promoted(Opcode::Le);
    case Syntax::Gt:       return promoted(Opcode::Gt);
    case Syntax::GtE:      return promoted(Opcode::Ge);
    default:               LW_UNREACHABLE("not an operator on numbers");
  }
  // clang-format on
}

}  // namespace lanewise::frontend::kernel
