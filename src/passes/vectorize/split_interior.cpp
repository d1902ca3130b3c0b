#include "passes/vectorize/split_interior.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "ir/rewriter.h"
#include "passes/vectorize/interior.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// A second copy of a larger body would cost more in compiling than it saves in running.
constexpr int kMaxOps = 4000;
constexpr int kMaxOpsInLargeKernel = 120;
/// Values beyond this make the interior empty, so that solving for it never overflows.
constexpr std::int64_t kFar = std::int64_t{1} << 60;

class Splitter : public Rewriter {
 public:
  Splitter(const Function& source, Builder& builder, const Context& context)
      : Rewriter(source, builder),
        width_(context.target.simd_width),
        max_ops_(context.is_large ? kMaxOpsInLargeKernel : kMaxOps) {}

 private:
  void rewrite(const Op& op) override {
    if (op.code == Opcode::Parallel && op.attributes.lanes > 1) return split(op);
    if (interior_ == nullptr) return Rewriter::rewrite(op);
    if (const auto found = interior_->decided.find(&op); found != interior_->decided.end()) {
      return replace(op.result(), b.boolean(found->second));
    }
    if (const auto found = interior_->transparent.find(&op);
        found != interior_->transparent.end()) {
      return replace(op.result(), map(found->second));
    }
    Values operands = map(op.operands);
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (interior_->requirements.contains(op.operands[k])) operands[k] = b.boolean(true);
    }
    copy(op, operands);
  }

  Expr wide(const Value* value) { return expr(value).cast(DType::I64); }

  /// Builds, ahead of the loop, what a constrained value would be in the first iteration.
  void evaluate_first(const Value* value, const Op& loop, std::unordered_set<const Value*>& done) {
    if (value->def == nullptr || !is_defined_inside(*value, loop) || !done.insert(value).second)
      return;
    for (const Value* operand : value->def->operands) evaluate_first(operand, loop, done);
    visit(*value->def);
  }

  /// Shrinks [first, last), counted from the loop's beginning, to where a constraint holds. It
  /// solves in exact integers; a solution lies within the subject's type, so nothing wraps there.
  void solve(const Constraint& constraint, Expr& first, Expr& last) {
    const DType dtype = constraint.subject->dtype();
    const bool is_narrow = bit_width(dtype) == 32;
    const std::int64_t lowest = !is_signed_integer(dtype) ? 0
                                : is_narrow               ? -(std::int64_t{1} << 31)
                                                          : -kFar;
    const std::int64_t beyond = is_narrow ? lowest + (std::int64_t{1} << 32) : kFar;
    const auto limit = [&](const std::optional<Limit>& end, std::int64_t otherwise) {
      if (!end || end->value == nullptr) return first.like(end ? end->offset : otherwise);
      return max(min(wide(end->value), 4 * kFar), -4 * kFar) + end->offset;
    };
    const Expr exact =
        expr(constraint.subject).cast(is_narrow ? DType::I32 : DType::I64).cast(DType::I64);
    const Expr start = max(min(exact, kFar), -kFar);
    Expr low = max(limit(constraint.low, lowest), lowest) - start;
    Expr high = min(limit(constraint.high, beyond), beyond) - start;
    if (constraint.step < 0) std::tie(low, high) = std::pair(1 - high, 1 - low);
    const std::int64_t step = std::abs(constraint.step);
    const auto ceiling = [&](Expr distance) {
      return (distance + (step - 1)).apply(Opcode::FloorDiv, step);
    };
    first = max(first, ceiling(low));
    last = min(last, ceiling(high));
    last = select(equal(start, exact), last, 0);
  }

  /// Returns the interior's begin and end.
  std::array<Value*, 2> find_bounds(const Op& loop, const Interior& interior) {
    const Expr begin = wide(loop.operands[0]);
    const Expr count = max(wide(loop.operands[1]) - begin, 0);
    Expr first = begin.like(0);
    Expr last = count;
    replace(loop.regions[0]->arguments[0], map(loop.operands[0]));
    std::unordered_set<const Value*> done;
    for (const Constraint& constraint : interior.constraints) {
      evaluate_first(constraint.subject, loop, done);
      solve(constraint, first, last);
    }
    for (const Value* condition : interior.ordered_requirements)
      last = select(expr(condition), last, 0);
    const Expr length = max(last - first, 0) & -loop.attributes.lanes;
    first = select(equal(length, 0), 0, first);
    const DType dtype = loop.operands[0]->dtype();
    return {(begin + first).cast(dtype), (begin + first + length).cast(dtype)};
  }

  void split(const Op& loop) {
    const Region& body = *loop.regions[0];
    const Attributes edge{.lanes = std::min(loop.attributes.lanes, width_)};
    int size = 0;
    walk(body, [&](const Op&) { ++size; });
    if (size > max_ops_) return void(b.parallel(map(loop.operands), copy_region(body), edge));

    const Interior interior(loop);
    interior_ = &interior;
    const std::array<Value*, 2> inner = find_bounds(loop, interior);
    interior_ = nullptr;
    Region* sides = b.region(std::array{Type(DType::I32)}, [&](ValueSpan side) {
      const Expr is_before = equal(Expr(b, side[0]), 0);
      const Values box{select(is_before, expr(loop.operands[0]), inner[1]),
                       select(is_before, inner[0], expr(loop.operands[1]))};
      b.parallel(box, copy_region(body), edge);
      interior_ = &interior;
      Region* then = b.region([&] {
        b.parallel({inner[0], inner[1]}, copy_region(body),
                   {.whole = true, .lanes = loop.attributes.lanes});
      });
      interior_ = nullptr;
      b.if_(is_before, then, b.new_region());
      return Values{};
    });
    b.for_(b.zero(DType::I32), b.integer(DType::I32, 2), {}, sides);
  }

  int width_;
  int max_ops_;
  const Interior* interior_ = nullptr;  ///< Set while the interior's ops are being built.
};

}  // namespace

void split_interior(Function& function, const Context& context) {
  if (function.task) rewrite_with<Splitter>(function, context);
}

}  // namespace lanewise::passes
