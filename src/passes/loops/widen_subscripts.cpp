#include "passes/loops/widen_subscripts.h"

#include <algorithm>

#include "ir/arrays.h"
#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/facts.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

constexpr Interval::Bound kWrap = Interval::Bound{1} << 32;
constexpr int kMaxDepth = 3;

bool is_in_scalar_loop(const Op& op) {
  const Op* loop = enclosing(op, Opcode::Parallel);
  if (loop != nullptr) return loop->attributes.lanes == 1;
  return enclosing(op, Opcode::For) != nullptr || enclosing(op, Opcode::While) != nullptr;
}

bool is_candidate(const Op& op) {
  if (op.code != Opcode::Load && op.code != Opcode::Store) return false;
  const Access access(op);
  const ArrayType& type = access.array->type.array();
  const auto is_modest = [](const Axis& axis) {
    return axis.extent < kHugeSpan && axis.origin == 0;
  };
  const auto is_narrow = [](const Value* v) { return v->dtype() == DType::I32; };
  return op.attributes.bounds == Bounds::Unchecked && is_parameter(access.array) &&
         type.blocks.empty() && std::ranges::all_of(type.axes, is_modest) &&
         std::ranges::any_of(access.indices, is_narrow) && is_in_scalar_loop(op);
}

class SubscriptWidener : public Rewriter {
 public:
  SubscriptWidener(const Function& source, Builder& builder, const Context& context)
      : Rewriter(source, builder), ranges_(ranges_of(source, context)) {}

 private:
  void rewrite(const Op& op) override {
    if (!is_candidate(op)) return void(copy(op));
    Values operands = map(op.operands);
    for (std::size_t position = 1; const Value* index : Access(op).indices) {
      if (index->dtype() == DType::I32) operands[position] = widen(index, {0, kHugeSpan - 1}, 0);
      ++position;
    }
    copy(op, operands);
  }

  /// `known` holds the value whenever the access is in range.
  Expr widen(const Value* value, Interval known, int depth) {
    const Op* op = value->def;
    const bool subtracts = op != nullptr && op->code == Opcode::Sub;
    if (depth == kMaxDepth || (!subtracts && value->defined_by(Opcode::Add) == nullptr))
      return expr(value).cast(DType::I64);
    const Interval first = ranges_[op->operands[0]];
    Interval second = ranges_[op->operands[1]];
    if (subtracts) second = {-second.high, -second.low};
    if (first.high + second.high >= known.low + kWrap ||
        first.low + second.low <= known.high - kWrap) {
      return expr(value).cast(DType::I64);
    }
    const Interval rest{std::max(first.low, known.low - second.high),
                        std::min(first.high, known.high - second.low)};
    const Expr head = widen(op->operands[0], rest, depth + 1);
    return head.apply(op->code, expr(op->operands[1]).cast(DType::I64));
  }

  const Ranges ranges_;
};

}  // namespace

void widen_subscripts(Function& function, const Context& context) {
  if (!context.huge && any_op(function.body(), is_candidate))
    rewrite_with<SubscriptWidener>(function, context);
}

}  // namespace lanewise::passes
