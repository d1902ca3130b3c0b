#include "passes/unroll_periods.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>

#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/divergence.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

constexpr std::int64_t kMaxPeriod = 8;
/// For all the copies together.
constexpr std::int64_t kMaxOps = 640;

bool is_linear(Step step) { return step.value_or(0) != 0; }

/// The period of `x & mask`, where `x` moves with the loop; or 1.
std::int64_t period_of_mask(const Op& op, const Divergence& steps) {
  if (op.code != Opcode::And || !is_linear(steps[op.operands[0]])) return 1;
  const std::int64_t mask = op.operands[1]->constant_int().value_or(0);
  return mask == 1 || mask == 3 ? mask + 1 : 1;
}

/// The length of the shortest blocks that an access moves through; or 1.
std::int64_t period_of_blocks(const Op& op, const Divergence& steps) {
  if (!is_access(op.code)) return 1;
  const Access access(op);
  std::int64_t shortest = kMaxPeriod + 1;
  for (const Blocking& block : access.array->type.array().blocks) {
    if (steps[access.subscripts()[block.axis]] == 1) shortest = std::min(shortest, block.length);
  }
  return shortest <= kMaxPeriod ? shortest : 1;
}

class Unroller : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  /// The copy of a loop's body that is being built.
  struct Copy {
    const Value* index;
    Divergence steps;
    std::int64_t period;
    Value* first_index = nullptr;  ///< What `index` is when this copy first runs.
    bool is_first = true;
  };

  void rewrite(const Op& op) override {
    if (op.code == Opcode::Parallel && op.attributes.lanes == 1) {
      const int period = find_period(op, op.regions[0]->arguments.size() - 1);
      if (period > 1) return unroll(op, period);
    }
    if (copy_ && period_of_mask(op, copy_->steps) > 1) {
      return replace(op.result(),
                     Expr(b, at_first_run(op.operands[0], *copy_)) & map(op.operands[1]));
    }
    if (copy_ && op.code == Opcode::Claim) {
      if (copy_->is_first) copy(op)->attributes.immediate *= copy_->period;
      return;
    }
    copy(op);
  }

  /// A value with the same low bits as `value`, which does not depend on the loop if it can help
  /// it.
  Value* at_first_run(const Value* value, const Copy& current, int depth = 0) {
    constexpr int kMaxDepth = 6;
    if (value == current.index) return current.first_index;
    const Op* op = value->def;
    if (op == nullptr || !is_elementwise(op->code) || !is_linear(current.steps[value]) ||
        depth == kMaxDepth) {
      return map(value);
    }
    Values operands;
    for (const Value* operand : op->operands)
      operands.push_back(at_first_run(operand, current, depth + 1));
    return b.value(op->code, operands, value->type, op->attributes);
  }

  void unroll(const Op& loop, std::int64_t period) {
    const Region& body = *loop.regions[0];
    const Value* index = body.arguments.back();
    const Expr begin = expr(loop.operands[loop.operands.size() - 2]);
    Values box = map(loop.operands);
    box[box.size() - 2] = begin.like(0);
    box.back() = begin.like(constant_trips(loop, body.arguments.size() - 1).value_or(0) / period);
    Copy& current = copy_.emplace(Copy{index, Divergence(loop, index), period});
    Region* unrolled = b.region(types_of(body.arguments), [&](ValueSpan indices) {
      replace(body.arguments, indices);
      const Expr start = Expr(b, indices.back()) * period;
      for (std::int64_t k = 0; k < period; ++k) {
        current.first_index = begin.like(begin->constant_int().value_or(0) + k);
        replace(index, start + current.first_index);
        splice(body);
        current.is_first = false;
      }
      return Values{};
    });
    copy_.reset();
    b.site = loop.site;
    b.parallel(box, unrolled, loop.attributes);
  }

  std::optional<Copy> copy_;
};

bool has_pattern(const Op& op) {
  if (is_access(op.code)) return !op.operands[0]->type.array().blocks.empty();
  return op.code == Opcode::And && op.operands[1]->constant();
}

}  // namespace

int find_period(const Op& loop, std::size_t axis) {
  const std::int64_t trips = constant_trips(loop, axis).value_or(0);
  const Value* index = loop.regions[0]->arguments[axis];
  std::int64_t size = 0;
  bool is_simple =
      trips > 0 && loop.operands[2 * axis]->constant() && bit_width(index->dtype()) >= 32;
  walk_inside(loop, [&](const Op& op) {
    ++size;
    // A loop or a call dwarfs what is saved.
    is_simple = is_simple && !is_loop(op.code) && op.code != Opcode::Call;
  });
  if (!is_simple || !any_op_inside(loop, has_pattern)) return 1;
  const Divergence steps(loop, index);
  std::int64_t period = 1;
  walk_inside(loop, [&](const Op& op) {
    period = std::lcm(period, std::lcm(period_of_mask(op, steps), period_of_blocks(op, steps)));
  });
  const bool pays = period <= kMaxPeriod && period * size <= kMaxOps && trips % period == 0;
  return pays ? static_cast<int>(period) : 1;
}

void unroll_periods(Function& function) {
  const auto has_period = [](const Op* loop) {
    return loop->attributes.lanes == 1 &&
           find_period(*loop, loop->regions[0]->arguments.size() - 1) > 1;
  };
  if (std::ranges::any_of(parallel_loops(function), has_period)) rewrite_with<Unroller>(function);
}

}  // namespace lanewise::passes
