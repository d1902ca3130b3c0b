#include "passes/autodiff/unfold_products.h"

#include "ir/arrays.h"
#include "ir/rewriter.h"

namespace lanewise::passes::autodiff {
namespace {

using namespace ir;

void unfold(Rewriter& r, const Op& op) {
  Builder& b = r.b;
  const Values in = r.map(op.operands);
  Value* zero = b.zero(DType::I64);
  const Values shape{b.extent(in[0], 0), b.extent(in[0], 1)};
  Value* product = alloc(b, in[0]->dtype(), {}, shape);
  matmul(b, product, in[1], in[2], b.integer(in[0]->dtype(), 1));
  b.bounds = Bounds::Unchecked;
  Region* body = b.region(types_of(shape), [&](ValueSpan indices) {
    const Values at(indices.begin(), indices.end());
    Expr value = Expr(b, b.load(product, at)) * in[3];
    if (in.size() == 5) value = value + (Expr(b, b.load(in[0], at)) * in[4]);
    b.store(in[0], at, value);
    return Values{};
  });
  b.parallel({zero, shape[0], zero, shape[1]}, body, {.independent = true});
}

bool is_folded(const Op& op) {
  if (op.code != Opcode::Matmul || op.operands[0]->type.shape().rank != 0) return false;
  const bool is_scaled = op.operands.size() == 5 || !op.operands[3]->constant();
  return is_float(op.operands[0]->dtype()) && (is_scaled || is_parameter(root_of(op.operands[0])));
}

}  // namespace

void unfold_products(Function& function) {
  if (!contains(function.body(), Opcode::Matmul)) return;
  rewrite_ops(function,
              [](Rewriter& r, const Op& op) { is_folded(op) ? unfold(r, op) : void(r.copy(op)); });
}

}  // namespace lanewise::passes::autodiff
