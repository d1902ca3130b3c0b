#include "passes/vectorize/choose_lanes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "ir/search.h"
#include "passes/analysis/cost.h"
#include "passes/analysis/hazards.h"
#include "passes/analysis/loops.h"
#include "passes/order_axes.h"
#include "passes/unroll_periods.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// Lanes cost compile time and tails, so they have to promise this much.
constexpr double kMinSpeedup = 1.15;
/// Scalar code gains about this much from being unrolled by its period.
constexpr double kUnrolledSpeedup = 1.8;
/// A long scatter's code grows with each lane, and past this many it runs no faster.
constexpr int kMaxScatterLanes = 8;
/// The most arithmetic ops of a scatter that is not long.
constexpr int kShortScatter = 8;

struct Candidate {
  std::size_t axis = 0;
  LoopCost cost;

  [[nodiscard]] double speedup() const { return (cost.scalar + kCheap) / (cost.with_lanes + 0.01); }
};

Candidate best_axis(const Op& loop, const std::vector<std::size_t>& axes, const Target& target) {
  const Values& indices = loop.regions[0]->arguments;
  Candidate best;
  for (const std::size_t axis : axes) {
    Candidate candidate{axis, estimate_cost(loop, indices[axis], target)};
    if (const std::int64_t trips = constant_trips(loop, axis).value_or(0); trips > 0) {
      const double registers = std::ceil(static_cast<double>(trips) / target.simd_width);
      candidate.cost.with_lanes *= registers * target.simd_width / static_cast<double>(trips);
    }
    // A tie goes to the later axis, which is the one the user nested innermost.
    if (axis == axes.front() || candidate.cost.with_lanes <= best.cost.with_lanes * 1.05)
      best = candidate;
  }
  return best;
}

/// What decides how many registers of lanes a loop's body can use.
struct Makeup {
  explicit Makeup(const Op& loop) {
    walk_inside(loop, [&](const Op& op) {
      size += is_elementwise(op.code) ? 1 : 0;
      formulas += is_elementary(op.code) ? 1 : 0;
      if (op.code == Opcode::Load && op.result()->type.is_aggregate())
        components += op.result()->type.shape().size();
      divides = divides || op.code == Opcode::Div;
      if (op.code == Opcode::Reduce)
        total_bits = std::max(total_bits, bit_width(op.operands[1]->dtype()));
      if (is_elementwise(op.code))
        is_wide = is_wide || op.result()->dtype() == DType::F64 || op.code == Opcode::Pow;
      if (is_loop(op.code))
        carried = std::max(carried.value_or(0), static_cast<int>(op.results.size()));
    });
  }

  int size = 0;
  int formulas = 0;
  int components = 0;  ///< Of the vectors and matrices that it loads.
  int total_bits = 0;
  std::optional<int> carried;  ///< The most values that an inner loop holds in registers.
  bool divides = false;
  bool is_wide = false;  ///< It computes in f64, which takes two registers for each of f32.
};

/// For a body whose time goes to waiting for results.
int registers_to_hide_latency(const Op& loop, const Makeup& body, const Target& target) {
  // Transposing many components is independent work already, and takes every register.
  if (body.size > 400 || body.components >= 64) return 1;
  if (!body.carried && body.is_wide) return body.formulas >= 3 ? 1 : 2;
  if (!body.carried) {
    const bool has_few_chains = body.formulas >= 2 && body.formulas <= 4 && body.size <= 100;
    return has_few_chains && target.simd_width <= 8 ? 4 : 2;
  }
  // Each step of a loop that reads nothing has to wait for the one before.
  const bool is_recurrence = any_op_inside(loop, [](const Op& op) {
    return op.code == Opcode::While && !contains(*op.regions[1], Opcode::Load);
  });
  const int needed = 4 * *body.carried * (body.is_wide ? 2 : 1);
  const bool is_short = body.size <= 40 && body.formulas == 0;
  return is_recurrence && is_short && needed <= target.registers ? 4 : 2;
}

/// Several registers of lanes at once give the core independent work while one waits for a result.
int registers_to_interleave(const Op& loop, const Candidate& choice, const Context& context) {
  const Target& target = context.target;
  const Makeup body(loop);
  const int size = body.size;
  int registers = 1;
  if (body.carried || body.formulas > 0 || body.divides)
    registers = registers_to_hide_latency(loop, body, target);
  if (body.total_bits != 0 && size <= 20) registers = body.total_bits == 64 ? 2 : 4;
  if (choice.cost.lane_by_lane > choice.cost.with_lanes / 3) registers = 1;
  // A scatter breaks the chains that interleaving would overlap, but a short one shares its tests.
  if (choice.cost.lane_by_lane > 0 && contains(*loop.regions[0], Opcode::Atomic))
    registers = size <= kShortScatter && !body.carried && target.simd_width <= 8 ? 2 : 1;
  if (context.is_large && (size > 40 || contains(*loop.regions[0], Opcode::Call))) registers = 1;
  const std::optional<std::int64_t> trips = constant_trips(loop, choice.axis);
  while (registers > 1 && trips && *trips < std::int64_t{2} * registers * target.simd_width)
    registers /= 2;
  return registers;
}

bool is_long_scatter(const Op& loop, const Candidate& choice) {
  return choice.cost.lane_by_lane > choice.cost.with_lanes / 3 &&
         contains(*loop.regions[0], Opcode::Atomic) && Makeup(loop).size > kShortScatter;
}

std::string name_of_axis(const Op& loop, std::size_t axis) {
  return loop.operands.size() == 2 ? "" : fmt::format(" along axis {}", axis);
}

void place_innermost(Op& loop, std::size_t axis, const Freedom& freedom) {
  if (freedom.may_reorder) return order_axes(loop, axis);
  make_innermost(loop, axis);
}

/// Sets the loop's attributes, and returns the remark.
std::string plan(Op& loop, const std::vector<int>& uses, const Dependences& dependences,
                 const Context& context) {
  const Target& target = context.target;
  const std::optional<Hazard> hazard = find_hazard(loop, uses, context);
  loop.attributes.lanes = 1;
  if (hazard) {
    if (hazard->needs_one_thread) loop.attributes.threads = 1;
    return fmt::format("scalar{}, because {}", hazard->needs_one_thread ? " on one thread" : "",
                       hazard->reason);
  }
  const Freedom freedom = find_freedom(loop, uses, dependences, context);
  if (contains(*loop.regions[0], Opcode::Parallel)) {
    if (freedom.may_reorder) order_axes(loop);
    return "threads only, because an inner loop has the lanes";
  }
  if (freedom.lane_axes.empty())
    return "scalar, because one thread must run it in order, and iterations may touch the same "
           "element";
  const Candidate choice = best_axis(loop, freedom.lane_axes, target);
  if (target.simd_width == 1 || (choice.speedup() < kMinSpeedup && !context.always_vectorize)) {
    if (freedom.may_reorder) order_axes(loop);
    if (target.simd_width == 1) return "scalar, because simd_width is 1";
    const bool scatters = choice.cost.lane_by_lane > choice.cost.with_lanes / 2;
    return fmt::format("scalar, because lanes would run at {:.1f}x (estimated){}", choice.speedup(),
                       scatters ? ": most of its work is gathers, scatters or atomics" : "");
  }
  if (choice.speedup() < kUnrolledSpeedup && !context.always_vectorize &&
      find_period(loop, choice.axis) > 1) {
    place_innermost(loop, choice.axis, freedom);
    return "scalar and unrolled, because it follows short blocks or a pattern such as i % 2";
  }
  const int registers = registers_to_interleave(loop, choice, context);
  loop.attributes.lanes = registers * target.simd_width;
  if (is_long_scatter(loop, choice) && !context.always_vectorize)
    loop.attributes.lanes = std::min(loop.attributes.lanes, kMaxScatterLanes);
  std::string remark =
      fmt::format("{} lanes{}", loop.attributes.lanes, name_of_axis(loop, choice.axis));
  if (registers > 1) remark += fmt::format(" ({} registers interleaved)", registers);
  remark += fmt::format(", {:.1f}x scalar code (estimated)", choice.speedup());
  if (choice.cost.lane_by_lane > 0) remark += "; some accesses go one lane at a time";
  place_innermost(loop, choice.axis, freedom);
  return remark;
}

}  // namespace

void choose_lanes(Function& function, Context& context) {
  const std::vector<int> uses = count_uses(function);
  const Dependences dependences(function, context);
  for (Op* loop : parallel_loops(function)) {
    std::string remark = "parallel loop: " + plan(*loop, uses, dependences, context);
    if (contains(*loop->regions[0], Opcode::Reduce)) remark += "; reduces in registers";
    if (contains(*loop->regions[0], Opcode::Claim))
      remark += "; a long launch gives each thread its own copy in place of atomics";
    context.remarks.push_back({loop->site, remark});
  }
}

}  // namespace lanewise::passes
