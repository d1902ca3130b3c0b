#include "frontend/numpy/reductions.h"

#include "frontend/numpy/fusion.h"
#include "frontend/numpy/indexing.h"
#include "frontend/numpy/order.h"
#include "frontend/numpy/scalars.h"
#include "frontend/numpy/sweeps.h"
#include "ir/arrays.h"

namespace lanewise::frontend::numpy {
namespace {

using ir::DType;
using ir::Opcode;

/// Sums of floats are totalled in f64, which makes them more accurate than NumPy's.
DType total_type(Opcode combiner, DType dtype) {
  if (is_float(dtype) && combiner == Opcode::Add) return DType::F64;
  if (dtype == DType::U1) return DType::U32;
  return is_half(dtype) ? DType::F32 : dtype;
}

/// One element of the result.
ir::Value* combine(State& state, Opcode combiner, const Operand& source, const Ints& outer) {
  const bool is_product = combiner == Opcode::Fma;
  if (is_product) combiner = Opcode::Add;
  const Ints& shape = source.array.shape;
  const DType dtype = total_type(combiner, source.type.dtype());
  ir::Values totals;
  for (int part = 0; part < source.type.shape().size(); ++part) {
    ir::Builder& b = state.builder();
    totals.push_back(b.slot(dtype, "total"));
    // The identity of a sum is -0.0, but NumPy starts from 0.0.
    b.store(totals.back(), {},
            combiner == Opcode::Add ? b.zero(dtype) : b.constant(identity_of(combiner, dtype)));
  }
  const Ints inner(shape.begin() + std::ssize(outer), shape.end());
  const bool is_one_term = inner == Ints(inner.size(), 1);
  for_each_index(state, inner, [&](const Ints& indices) {
    Ints all = outer;
    all.insert(all.end(), indices.begin(), indices.end());
    ir::Value* term = element(state, source, all);
    ir::Builder& b = state.builder();
    for (int part = 0; ir::Value* total : totals) {
      ir::Value* value = b.extract(term, part++);
      const bool is_fast = is_float(dtype) && (b.fast || is_product);
      if (is_one_term || !is_fast || value->dtype() != DType::F32) value = b.cast(value, dtype);
      if (is_one_term) {
        b.store(total, {}, b.apply(combiner, {b.load(total), value}));
      } else {
        b.create(Opcode::Reduce, {total, value}, {}, {.combiner = combiner, .fast = is_fast});
      }
    }
  });
  ir::Builder& b = state.builder();
  for (ir::Value*& total : totals) total = b.cast(b.load(total), source.type.dtype());
  return b.make(source.type.shape(), totals);
}

}  // namespace

Value reduce(State& state, Opcode combiner, const View& source, int count) {
  const Operand operand = whole_of(source);
  const Ints kept(source.shape.begin(), source.shape.end() - count);
  if (kept.empty()) {
    // The loop may be built in two versions, so its result passes through a variable.
    ir::Value* result = state.builder().slot(operand.type, "result");
    sweep(state, operand, source.shape, [&] {
      ir::Value* total = combine(state, combiner, operand, {});
      state.builder().store(result, {}, total);
    });
    return make_dynamic(Number{state.builder().load(result)});
  }
  AxisOrder order = order_of(source);
  std::erase_if(order, [&](int axis) { return axis >= std::ssize(kept); });
  const View target = allocate_in_order(state, operand.type, kept, order);
  sweep(state, operand, source.shape, [&] {
    for_each_index(state, kept, [&](const Ints& indices) {
      store(state, target, indices, combine(state, combiner, operand, indices));
    });
  });
  return make_dynamic(target);
}

void multiply_matrices(State& state, const View& target, const View& left, const View& right) {
  ir::Value* a = to_ir_array(state, left);
  ir::Value* b = to_ir_array(state, right);
  ir::Value* c = to_ir_array(state, target);
  ir::Value* one = convert(state, state.z.emit(1), target.element());
  ir::matmul(state.builder(), c, a, b, one);
  if (share_sweep(state, target, left, right)) return;
  state.remark("a matrix product, which BLAS computes unless it is small, thin or of integers");
}

ir::Value* factorize(State& state, Opcode code, const View& target, const View& matrix) {
  ir::Value* a = to_ir_array(state, matrix);
  ir::Value* result = to_ir_array(state, target);
  state.remark("a factorisation, which LAPACK computes");
  return code == Opcode::Cholesky ? ir::cholesky(state.builder(), result, a)
                                  : ir::solve(state.builder(), result, a);
}

}  // namespace lanewise::frontend::numpy
