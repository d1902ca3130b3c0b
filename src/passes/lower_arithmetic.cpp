#include "passes/lower_arithmetic.h"

#include "ir/rewriter.h"

namespace lanewise::passes {
namespace {

using namespace ir;

Expr divide_floats(Opcode code, Expr a, Expr b) {
  const DType dtype = a->dtype();
  if (is_half(dtype))
    return divide_floats(code, a.cast(DType::F32), b.cast(DType::F32)).cast(dtype);
  const Expr ratio = a / b;
  // An estimate that falls just short of a whole number would make the result one too low.
  ratio->def->attributes.fast = false;
  const Expr quotient = ratio.apply(Opcode::Floor);
  return code == Opcode::FloorDiv ? quotient : a - (b * quotient);
}

Expr divide_integers(Opcode code, Expr a, Expr b) {
  const Expr quotient = a.apply(Opcode::TruncDiv, b);
  const Expr remainder = select(equal(b, 0), 0, a - (quotient * b));
  if (!is_signed_integer(a->dtype())) return code == Opcode::FloorDiv ? quotient : remainder;
  const Expr is_inexact = unequal(remainder, 0);
  const Expr rounded_up = is_inexact & ((remainder ^ b) < 0);
  if (code == Opcode::FloorDiv) return quotient - rounded_up.cast(a->dtype());
  return remainder + select(rounded_up, b, 0);
}

Expr power(Expr base, Expr exponent) {
  Builder& b = base.builder();
  const Values initial{base.like(1), base, abs(exponent).cast(unsigned_of(exponent->dtype()))};
  Region* test = b.region(types_of(initial), [&](ValueSpan carried) {
    return Values{unequal(Expr(b, carried[2]), 0)};
  });
  Region* body = b.region(types_of(initial), [&](ValueSpan carried) {
    const Expr product(b, carried[0]);
    const Expr square(b, carried[1]);
    const Expr bits(b, carried[2]);
    const Expr is_odd = unequal(bits & 1, 0);
    return Values{select(is_odd, product * square, product), square * square, bits >> 1};
  });
  const Expr product(b, b.while_(initial, test, body)->results[0]);
  const Opcode divide = is_float(base->dtype()) ? Opcode::Div : Opcode::TruncDiv;
  const Expr reciprocal = base.like(1).apply(divide, product);
  return select(exponent < 0, reciprocal, product);
}

}  // namespace

void lower_arithmetic(Function& function) {
  rewrite_ops(function, [](Rewriter& r, const Op& op) {
    if (op.code != Opcode::FloorDiv && op.code != Opcode::Mod && op.code != Opcode::PowInt) {
      return void(r.copy(op));
    }
    const Expr a = r.expr(op.operands[0]);
    const Expr b = r.expr(op.operands[1]);
    if (op.code == Opcode::PowInt) return r.replace(op.result(), power(a, b));
    r.replace(op.result(), (is_float(a->dtype()) ? divide_floats : divide_integers)(op.code, a, b));
  });
}

}  // namespace lanewise::passes
