#include "passes/outline_tasks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>

#include "ir/rewriter.h"
#include "passes/analysis/cost.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// Keeps slots that different threads write on different cache lines.
constexpr std::int64_t kFrameAlignment = 64;
/// Short integer formulas, like `a.shape[0] - 1`, are computed again in the task rather than
/// passed to it, so that later passes can see what they are.
constexpr int kMaxRecomputedDepth = 6;

class TaskBuilder : public Rewriter {
 public:
  TaskBuilder(const Function& host, Builder& builder, const Op& loop)
      : Rewriter(host, builder), loop_(loop), body_(b.function().body()) {
    b.site = loop.site;
    for (const Value* bound : loop.operands) {
      box_.push_back(b.cast(b.add_argument(&body_, DType::I64), bound->dtype()));
    }
    walk_inside(loop, [&](const Op& op) {
      if (op.code == Opcode::Reduce) add_total(op);
      for (Value* operand : op.operands) import(operand, 0);
      for (const Region* region : op.regions) {
        for (Value* value : region->yields) import(value, 0);
      }
    });
    nest(0);
    Values shares;
    for (const Op* reduce : reductions) {
      Value* total = map(reduce->operands[0]);
      shares.push_back(b.read(total, b.zero(DType::I32), total->dtype()));
    }
    b.yield(shares);
  }

  Values captures;                    ///< The host's values that follow the box.
  std::vector<const Op*> reductions;  ///< One `reduce` for each result.

 private:
  void add_total(const Op& reduce) {
    const Value* old = reduce.operands[0];
    if (!imported_.insert(old).second) return;
    reductions.push_back(&reduce);
    replace(old, b.slot(old->dtype()));
    b.write(map(old), b.zero(DType::I32),
            b.constant(identity_of(reduce.attributes.combiner, old->dtype())));
  }

  void import(Value* value, int depth) {
    if (value->constant() || is_defined_inside(*value, loop_) || !imported_.insert(value).second)
      return;
    const Op* op = value->def;
    if (op != nullptr && depth < kMaxRecomputedDepth && effect_of(op->code) == Effect::Pure &&
        is_integer(value->dtype()) && arithmetic_cost(*op) <= kCheap) {
      for (Value* operand : op->operands) import(operand, depth + 1);
      return visit(*op);
    }
    captures.push_back(value);
    replace(value, b.add_argument(&body_, value->type));
  }

  void nest(std::size_t axis) {
    const Region& old = *loop_.regions[0];
    const bool is_last = axis + 1 == old.arguments.size();
    Region* body = b.region(std::array{old.arguments[axis]->type}, [&](ValueSpan index) {
      replace(old.arguments[axis], index[0]);
      if (is_last) return splice(old);
      nest(axis + 1);
      return Values{};
    });
    Value* begin = box_[2 * axis];
    Value* end = box_[(2 * axis) + 1];
    if (is_last) {
      b.parallel({begin, end}, body, {.lanes = loop_.attributes.lanes});
    } else {
      b.for_(begin, end, {}, body);
    }
  }

  const Op& loop_;
  Region& body_;
  Values box_;
  std::unordered_set<const Value*> imported_;
};

class Outliner : public Rewriter {
 public:
  Outliner(const Function& host, Builder& builder, Module& module, const Context& context)
      : Rewriter(host, builder), host_(host), module_(module), context_(context) {
    for (const Op* loop : parallel_loops(host)) {
      walk_inside(*loop, [&](const Op& op) {
        if (op.code == Opcode::Reduce || op.operands.empty()) return;
        const Value* slot = op.operands[0];
        if (slot->defined_by(Opcode::Slot) != nullptr && !is_defined_inside(*slot, *loop)) {
          shared_slots_.insert(slot->def);
        }
      });
    }
  }

 private:
  void rewrite(const Op& op) override {
    if (op.code == Opcode::Parallel) return outline(op);
    if (!shared_slots_.contains(&op)) return Rewriter::rewrite(op);
    const Type& type = op.result()->type;
    replace(op.result(), b.value(Opcode::FrameSlot, {}, type, {.immediate = frame_bytes_}));
    const std::int64_t bytes = scalar_count(type.array()) * byte_size(type.dtype());
    frame_bytes_ += (bytes + kFrameAlignment - 1) / kFrameAlignment * kFrameAlignment;
  }

  [[nodiscard]] TaskInfo describe(const Op& loop) const {
    const Values& indices = loop.regions[0]->arguments;
    const int lanes = std::max(loop.attributes.lanes, 1);
    const LoopCost cost = estimate_cost(loop, indices.back(), context_.target);
    const double cycles = (lanes > 1 ? cost.with_lanes : cost.scalar) * lanes;
    return {.rank = static_cast<int>(indices.size()),
            .grain = lanes,
            .cost = std::llround(std::clamp(cycles, 1.0, 1e9)),
            .bounded = cost.is_bounded,
            .site = loop.site};
  }

  void outline(const Op& loop) {
    const int number = module_.add(fmt::format("{}_task{}", host_.name, module_.functions.size()));
    Function& task = module_[number];
    Builder builder(task);
    const TaskBuilder built(host_, builder, loop);
    TaskInfo info = describe(loop);
    for (const Op* reduce : built.reductions) info.combiners.push_back(reduce->attributes.combiner);
    task.task = info;

    Values box = map(loop.operands);
    for (Value*& bound : box) bound = b.cast(bound, DType::I64);
    const Op* launch =
        b.create(Opcode::Launch, concat(box, map(built.captures)), types_of(task.body().yields),
                 {.immediate = number, .threads = loop.attributes.threads});
    for (std::size_t k = 0; const Op* reduce : built.reductions) {
      copy(*reduce, {map(reduce->operands[0]), launch->results[k++]});
    }
  }

  const Function& host_;
  Module& module_;
  const Context& context_;
  std::unordered_set<const Op*> shared_slots_;
  std::int64_t frame_bytes_ = 0;
};

}  // namespace

void outline_tasks(Module& module, const Context& context) {
  rewrite_with<Outliner>(module.entry(), module, context);
}

}  // namespace lanewise::passes
