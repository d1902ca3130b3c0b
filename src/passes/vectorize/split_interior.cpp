#include "passes/vectorize/split_interior.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "ir/rewriter.h"
#include "passes/vectorize/interior.h"
#include "passes/vectorize/savings.h"
#include "passes/vectorize/speculation.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// A second copy of a larger body would cost more in compiling than it saves in running.
constexpr int kMaxOps = 4000;
constexpr int kMaxOpsInLargeKernel = 120;
/// Values beyond this make the interior empty, so that solving for it never overflows.
constexpr std::int64_t kFar = std::int64_t{1} << 60;

/// An edge with this many accesses is worth compiling for size.
constexpr int kManyAccesses = 12;
constexpr int kShortBody = 60;
/// With fewer, testing each group of lanes costs more than the guards that it saves.
constexpr std::size_t kMinEarlyTests = 3;

/// Whether no guess about a border can leave the edges with most of the iterations.
bool only_checks_bounds(const Interior& interior) {
  const auto is_check = [](const auto& comparison) {
    return !is_signed_integer(comparison.first->operands[0]->dtype());
  };
  return interior.transparent.empty() && std::ranges::all_of(interior.decided, is_check);
}

class Splitter : public Rewriter {
 public:
  Splitter(const Function& source, Builder& builder, const Context& context)
      : Rewriter(source, builder),
        context_(context),
        width_(context.target.simd_width),
        has_masks_(context.target.has_masks),
        max_ops_(context.is_large ? kMaxOpsInLargeKernel : kMaxOps) {}

 private:
  using Done = std::unordered_set<const Op*>;

  void rewrite(const Op& op) override {
    if (op.code == Opcode::Parallel && op.attributes.lanes > 1) return split(op);
    if (op.code == Opcode::Claim)
      return claims_.push_back(b.value(op.code, map(op.operands), DType::U1, op.attributes));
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

  /// Builds a value of the loop's body out of its turn, with all that it depends on.
  void evaluate(const Value* value, const Op& loop, Done& done) {
    if (value->def == nullptr || !is_defined_inside(*value, loop) ||
        !done.insert(value->def).second)
      return;
    for (const Value* operand : value->def->operands) evaluate(operand, loop, done);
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

  /// Returns the begin and end of an interior whose length is a multiple of `granule`.
  std::array<Value*, 2> find_bounds(const Op& loop, const Interior& interior, int granule) {
    interior_ = &interior;
    const Expr begin = wide(loop.operands[0]);
    const Expr count = max(wide(loop.operands[1]) - begin, 0);
    Expr first = begin.like(0);
    Expr last = count;
    replace(loop.regions[0]->arguments[0], map(loop.operands[0]));
    Done done;
    for (const Constraint& constraint : interior.constraints) {
      evaluate(constraint.subject, loop, done);
      solve(constraint, first, last);
    }
    for (const Value* condition : interior.ordered_requirements)
      last = select(expr(condition), last, 0);
    const Expr length = max(last - first, 0) & -granule;
    interior_ = nullptr;
    first = select(equal(length, 0), 0, first);
    const DType dtype = loop.operands[0]->dtype();
    return {(begin + first).cast(dtype), (begin + first + length).cast(dtype)};
  }

  /// Builds `then` to run if `condition` holds, and gives its answer or else false.
  Value* provided(Value* condition, const std::function<Value*()>& then) {
    Region* passed = b.region([&] { b.yield({then()}); });
    return b.if_(condition, passed, b.region([&] { b.yield({b.boolean(false)}); }))->result();
  }

  Value* in_all_lanes(Value* condition) {
    return b.value(Opcode::FoldLanes, {condition}, DType::U1, {.combiner = Opcode::And});
  }

  /// Runs the interior's body if all lanes pass the tests, and gives whether they did.
  Value* run_if_all_pass(const Op& loop, std::span<const Values> stages, Done& done) {
    if (stages.empty()) {
      for (const Op* op : loop.regions[0]->ops) {
        if (!done.contains(op)) visit(*op);
      }
      return b.boolean(true);
    }
    Expr passes(b, b.boolean(true));
    for (const Value* test : stages.front()) {
      evaluate(test, loop, done);
      passes = passes & map(test);
    }
    return provided(in_all_lanes(passes), [&] {
      for (const Value* test : stages.front()) replace(test, b.boolean(true));
      return run_if_all_pass(loop, stages.subspan(1), done);
    });
  }

  /// Where indices come from data, each group of lanes finds out for itself which copy to run.
  void speculate(const Op& loop, const Interior& interior, std::span<const Values> stages,
                 bool is_edge_rare) {
    const Region& old = *loop.regions[0];
    const std::array<Value*, 2> inner = find_bounds(loop, interior, 1);
    Region* body = b.region(types_of(old.arguments), [&](ValueSpan indices) {
      replace(old.arguments, indices);
      Expr is_alone(b, b.boolean(true));
      for (Value* granted : claims_) is_alone = is_alone & granted;
      const Expr index(b, indices[0]);
      interior_ = &interior;
      Done done;
      Value* has_run = provided(is_alone, [&] {
        return provided(in_all_lanes((index >= inner[0]) & (index < inner[1])),
                        [&] { return run_if_all_pass(loop, stages, done); });
      });
      interior_ = nullptr;
      Value* remains = ~Expr(b, has_run);
      b.if_(remains, b.region([&] { splice(old); }), b.new_region())->attributes.rare =
          is_edge_rare;
      return Values{};
    });
    b.parallel(map(loop.operands), body, {.lanes = loop.attributes.lanes});
  }

  void split(const Op& loop) {
    const Region& body = *loop.regions[0];
    Attributes edge{.lanes = std::min(loop.attributes.lanes, width_)};
    int size = 0;
    walk(body, [&](const Op&) { ++size; });
    if (size > max_ops_) return void(b.parallel(map(loop.operands), copy_region(body), edge));

    const Interior interior(loop);
    const Savings savings = estimate_savings(loop, interior);
    if (savings.are_negligible) {
      return void(
          b.parallel(map(loop.operands), copy_region(body), {.lanes = loop.attributes.lanes}));
    }
    const std::vector<Values> tests = find_early_tests(loop, interior, context_);
    std::size_t test_count = 0;
    for (const Values& stage : tests) test_count += stage.size();
    if (test_count >= kMinEarlyTests)
      return speculate(loop, interior, tests, savings.accesses >= kManyAccesses);
    edge.rare = savings.accesses >= kManyAccesses;
    // Without mask registers, masking whole vectors costs more than a few short scalar iterations.
    if (!has_masks_ && savings.moves_aggregates && !savings.has_loop && size <= kShortBody &&
        only_checks_bounds(interior)) {
      edge = {.lanes = 1};
    }
    const std::array<Value*, 2> inner = find_bounds(loop, interior, loop.attributes.lanes);
    const auto run_interior = [&] {
      interior_ = &interior;
      b.parallel({inner[0], inner[1]}, copy_region(body),
                 {.whole = true, .lanes = loop.attributes.lanes});
      interior_ = nullptr;
    };
    if (interior.constraints.empty()) {  // Then the interior starts at the beginning.
      run_interior();
      const Values tail{inner[1], map(loop.operands[1])};
      Value* has_tail = Expr(b, tail[0]) < tail[1];
      return void(b.if_(has_tail, b.region([&] { b.parallel(tail, copy_region(body), edge); }),
                        b.new_region()));
    }
    Region* sides = b.region(std::array{Type(DType::I32)}, [&](ValueSpan side) {
      const Expr is_before = equal(Expr(b, side[0]), 0);
      const Values box{select(is_before, expr(loop.operands[0]), inner[1]),
                       select(is_before, inner[0], expr(loop.operands[1]))};
      b.parallel(box, copy_region(body), edge);
      b.if_(is_before, b.region(run_interior), b.new_region());
      return Values{};
    });
    b.for_(b.zero(DType::I32), b.integer(DType::I32, 2), {}, sides);
  }

  const Context& context_;
  Values claims_;  ///< For each claim of the task, whether it was granted.
  int width_;
  bool has_masks_;
  int max_ops_;
  const Interior* interior_ = nullptr;  ///< Set while the interior's ops are being built.
};

}  // namespace

void split_interior(Function& function, const Context& context) {
  if (function.task) rewrite_with<Splitter>(function, context);
}

}  // namespace lanewise::passes
