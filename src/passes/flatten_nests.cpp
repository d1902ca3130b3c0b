#include "passes/flatten_nests.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "ir/rewriter.h"
#include "ir/search.h"
#include "passes/analysis/cost.h"
#include "passes/analysis/divergence.h"
#include "passes/analysis/hazards.h"
#include "passes/analysis/loops.h"
#include "passes/loops/nests.h"
#include "passes/order_axes.h"
#include "passes/outline/gpu_task.h"
#include "passes/promote_slots.h"
#include "passes/simplify/simplify.h"

namespace lanewise::passes {
namespace {

using namespace ir;
using Loops = std::unordered_set<const Op*>;

constexpr int kShortTrips = 8;
constexpr int kMaxCopiedOps = 24;
/// One thread of a GPU runs this many iterations while the host launches a few tasks.
constexpr int kTripsPerLaunch = 128;

class LanePlacer {
 public:
  LanePlacer(const Function& function, const Context& context)
      : context_(context), uses_(count_uses(function)) {}

  Loops serial;

  /// Chooses from the inside out. Returns whether some inner loop in the region has lanes.
  bool place(const Region& region, const Op* parent) {
    bool has_lanes = false;
    for (const Op* op : region.ops) {
      const bool is_parallel = op->code == Opcode::Parallel;
      bool lanes_are_inside = false;
      for (const Region* nested : op->regions)
        lanes_are_inside = place(*nested, is_parallel ? op : parent) || lanes_are_inside;
      if (is_parallel && parent != nullptr) {
        if (!lanes_are_inside && suits_lanes(*op, *parent)) {
          has_lanes = true;
        } else {
          serial.insert(op);
        }
      }
      has_lanes = has_lanes || lanes_are_inside;
    }
    return has_lanes;
  }

 private:
  /// Along the best axis that can fill a register; none if lanes would gain nothing.
  [[nodiscard]] std::optional<LoopCost> cost_with_lanes(const Op& loop) const {
    const Target& target = context_.target;
    if (target.simd_width == 1 || find_hazard(loop, uses_, context_)) return std::nullopt;
    std::optional<LoopCost> best;
    for (std::size_t axis = 0; const Value* index : loop.regions[0]->arguments) {
      if (constant_trips(loop, axis++).value_or(target.simd_width) < target.simd_width) continue;
      const LoopCost cost = estimate_cost(loop, index, target);
      const bool gains = cost.with_lanes < cost.scalar || context_.always_vectorize;
      if (gains && (!best || cost.with_lanes < best->with_lanes)) best = cost;
    }
    return best;
  }

  /// Lanes across strips would only lie further apart.
  [[nodiscard]] bool is_strip_of(const Op& loop, const Op& parent) const {
    return std::ranges::any_of(parent.regions[0]->arguments, [&](const Value* index) {
      return Divergence(parent, index)[loop.operands[0]].value_or(0) >= context_.target.simd_width;
    });
  }

  [[nodiscard]] bool suits_lanes(const Op& loop, const Op& parent) const {
    const std::optional<LoopCost> own = cost_with_lanes(loop);
    if (!own || own->lane_by_lane == 0 || is_strip_of(loop, parent)) return own.has_value();
    const std::optional<LoopCost> outer = cost_with_lanes(parent);
    const auto scattered = [](const LoopCost& cost) { return cost.lane_by_lane / cost.scalar; };
    return !outer || scattered(*outer) > scattered(*own) * 0.75;
  }

  const Context& context_;
  std::vector<int> uses_;
};

bool needs_host(const Op& loop) { return any_op_inside(loop, works_on_whole_arrays); }

/// The parallel loop that is all that `loop` does, if their indices have one type.
const Op* sole_inner_loop(const Op& loop) {
  const Op* inner = nullptr;
  for (const Op* op : loop.regions[0]->ops) {
    if (effect_of(op->code) == Effect::Pure) continue;
    if (inner != nullptr || op->code != Opcode::Parallel) return nullptr;
    inner = op;
  }
  const bool fits = inner != nullptr && inner->operands[0]->type == loop.operands[0]->type;
  return fits ? inner : nullptr;
}

/// An inner loop that cannot join the box of `loop`, and whose own box is known outside it.
const Op* steady_inner_loop(const Op& loop) {
  for (const Op* op : loop.regions[0]->ops) {
    if (op->code != Opcode::Parallel || !are_invariant(op->operands, loop)) continue;
    if (op != sole_inner_loop(loop) && !contains(*op->regions[0], Opcode::Parallel)) return op;
  }
  return nullptr;
}

class Flattener : public Rewriter {
 public:
  Flattener(const Function& source, Builder& builder, const Loops& serial, bool is_gpu)
      : Rewriter(source, builder), serial_(serial), is_gpu_(is_gpu) {}

 private:
  void rewrite(const Op& op) override {
    if (op.code == Opcode::Reduce && may_apply_at_once(op)) return apply_at_once(op);
    if (op.code != Opcode::Parallel) return void(copy(op));
    if (is_gpu_ ? !kept_.empty() || needs_host(op) : serial_.contains(&op))
      return serialize_loop(*this, op);
    if (!kept_.empty() && may_be_short(op)) return keep_unless_short(op);
    if (const Op* inner = is_gpu_ ? steady_inner_loop(op) : nullptr)
      return keep_unless_dwarfed(op, *inner);
    keep(op);
  }

  /// A few of a GPU's threads must not be left to sum a long row each.
  void keep_unless_dwarfed(const Op& loop, const Op& inner) {
    const Expr own = count_iterations(b, map(loop.operands));
    Value* is_dwarfed = count_iterations(b, map(inner.operands)) > own * kTripsPerLaunch;
    Region* on_host = b.region([&] { serialize_loop(*this, loop); });
    b.if_(is_dwarfed, on_host, b.region([&] { keep(loop); }));
  }

  void keep(const Op& loop) {
    kept_.push_back(&loop);
    if (is_gpu_) {
      collapse(loop);
    } else {
      copy(loop);
    }
    kept_.pop_back();
  }

  /// Starting lanes and folding their totals takes longer than a few cheap iterations do, and an
  /// extent such as the 3 of a list of points is not known when compiling.
  static bool may_be_short(const Op& loop) {
    const Region& body = *loop.regions[0];
    const auto is_cheap = [](const Op* op) {
      return op->regions.empty() && !is_elementary(op->code);
    };
    return body.arguments.size() == 1 && !constant_trips(loop) &&
           std::ssize(body.ops) <= kMaxCopiedOps && std::ranges::all_of(body.ops, is_cheap);
  }

  void keep_unless_short(const Op& loop) {
    const Expr end = expr(loop.operands[1]).cast(DType::I64);
    Value* is_short = end - b.cast(map(loop.operands[0]), DType::I64) < kShortTrips;
    Region* in_order = b.region([&] { serialize_loop(*this, loop); });
    b.if_(is_short, in_order, b.region([&] { keep(loop); }));
  }

  /// A sum that has to be accurate stays a `reduce`, which `lower_reductions` compensates.
  [[nodiscard]] bool may_apply_at_once(const Op& reduce) const {
    return kept_.empty() ||
           (is_defined_inside(*reduce.operands[0], *kept_.back()) && !is_careful_sum(reduce));
  }

  void apply_at_once(const Op& reduce) {
    Value* slot = map(reduce.operands[0]);
    const Expr old(b, b.load(slot));
    const Expr value = expr(reduce.operands[1]).cast(slot->dtype());
    b.store(slot, {}, old.apply(reduce.attributes.combiner, value));
  }

  void collapse(const Op& outermost) {
    Region* body = b.new_region();
    Values box;
    Attributes attributes = outermost.attributes;
    for (const Op* loop = &outermost; loop != nullptr;) {
      const Builder::Inside inside(b, body);
      box = concat(box, map(loop->operands));
      copy_arguments(loop->regions[0]->arguments, body);
      attributes.independent = attributes.independent && loop->attributes.independent;
      const Op* inner = sole_inner_loop(*loop);
      if (inner != nullptr && !are_invariant(inner->operands, outermost)) inner = nullptr;
      for (const Op* op : loop->regions[0]->ops) {
        if (op != inner) visit(*op);
      }
      loop = inner;
    }
    b.parallel(box, body, attributes);
  }

  const Loops& serial_;
  bool is_gpu_;
  std::vector<const Op*> kept_;  ///< The loops around the op that stay parallel.
};

}  // namespace

void flatten_nests(Module& module, const Context& context) {
  Function& function = module.entry();
  const bool is_gpu = context.target.is_gpu;
  const auto is_misplaced = [&](const Op& op) {
    if (op.code == Opcode::Reduce) return enclosing(op, Opcode::Parallel) == nullptr;
    return op.code == Opcode::Parallel &&
           (enclosing(op, Opcode::Parallel) != nullptr || (is_gpu && needs_host(op)));
  };
  if (!any_op(function.body(), is_misplaced)) return;
  LanePlacer placer(function, context);
  if (!is_gpu) placer.place(function.body(), nullptr);
  for (Op* loop : parallel_loops(function)) {
    if (placer.serial.contains(loop)) order_axes(*loop);
  }
  rewrite_with<Flattener>(function, placer.serial, is_gpu);
  promote_slots(function);
  simplify(function, context);
}

}  // namespace lanewise::passes
