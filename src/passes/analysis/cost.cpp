#include "passes/analysis/cost.h"

#include <algorithm>
#include <cstdlib>

#include "ir/arrays.h"
#include "passes/analysis/divergence.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

constexpr double kUnknownTrips = 16;
/// Lanes idle in a loop that they leave at different times.
constexpr double kIdleFactor = 1.5;
/// An access with its address and guard; then the same for one lane of a gather or scatter.
constexpr double kAccess = 1;
constexpr double kLaneAccess = 1.5;
constexpr double kAtomic = 10;
constexpr double kLibraryCall = 30;
constexpr double kUnknownCall = 200;

bool is_division(Opcode code) {
  using enum Opcode;
  return code == Div || code == FloorDiv || code == Mod || code == TruncDiv || code == Rem;
}

/// Whether lanes have no instruction or inline formula for a pure op.
bool runs_lane_by_lane(const Op& op) {
  const DType dtype = op.result()->dtype();
  if (is_float(dtype)) return op.code == Opcode::Rem || op.code == Opcode::Remainder;
  return is_division(op.code) && bit_width(dtype) == 64;
}

class Estimator {
 public:
  Estimator(const Op& loop, const Value* index, const Target& target)
      : steps_(loop, index), width_(target.simd_width), has_masks_(target.has_masks) {
    visit(*loop.regions[0], {1, 1.0 / width_});
  }

  LoopCost cost;

 private:
  /// How often a region runs for each iteration, in scalar code and with lanes.
  struct Frequency {
    double scalar;
    double with_lanes;
  };

  void add(Frequency frequency, double scalar, double with_lanes) {
    cost.scalar += frequency.scalar * scalar;
    cost.with_lanes += frequency.with_lanes * with_lanes;
  }

  void add_lane_by_lane(Frequency frequency, double scalar, double per_lane) {
    add(frequency, scalar, per_lane * width_);
    cost.lane_by_lane += frequency.with_lanes * per_lane * width_;
  }

  void visit(const Region& region, Frequency frequency) {
    for (const Op* op : region.ops) {
      const Effect effect = effect_of(op->code);
      if (effect == Effect::Nested) {
        visit_control(*op, frequency);
      } else if (op->code == Opcode::Claim) {
        continue;
      } else if (op->attributes.alone) {
        visit_plain_update(*op, frequency);
      } else if (op->code == Opcode::Atomic || synchronizes(op->code) ||
                 rule_of(op->code) == Rule::Update) {
        add_lane_by_lane(frequency, kAtomic, kAtomic + kLaneAccess);
      } else if (op->code == Opcode::Call) {
        const double cycles = op->attributes.cycles != 0 ? op->attributes.cycles : kUnknownCall;
        cost.is_bounded = cost.is_bounded && op->attributes.cycles != 0;
        add(frequency, cycles, cycles);
      } else if (works_on_whole_arrays(*op)) {
        cost.is_bounded = cost.is_bounded && op->code == Opcode::Alloc;
        add(frequency, kUnknownCall, kUnknownCall);
      } else if (op->code == Opcode::Reduce) {
        add(frequency, 3, kCheap);  // One scalar accumulator waits for each add.
      } else if (effect == Effect::Reads || effect == Effect::Writes) {
        visit_access(*op, frequency);
      } else if (effect == Effect::Pure) {
        visit_arithmetic(*op, frequency);
      }
    }
  }

  void visit_arithmetic(const Op& op, Frequency frequency) {
    const double cycles = arithmetic_cost(op);
    if (steps_[op.result()] != kVarying) return add(frequency, cycles, cycles);
    if (runs_lane_by_lane(op)) return add(frequency, cycles, (cycles + kLaneAccess) * width_);
    add(frequency, cycles, bit_width(op.operands.back()->dtype()) == 64 ? 2 * cycles : cycles);
  }

  /// The distance in scalars between the addresses of neighbouring lanes.
  [[nodiscard]] Step address_step(const Op& op) const {
    if (!is_access(op.code)) return steps_[op.operands[1]];
    const Access access(op);
    std::int64_t total = 0;
    if (const Op* view = access.array->defined_by(Opcode::View)) {
      const Step start = steps_[view->operands[1]];
      const ValueSpan strides = ValueSpan(view->operands).subspan(2 + access.indices.size());
      if (!start || !steps_.are_uniform(strides)) return kVarying;
      total = *start;
    }
    for (int position = 0; const Value* subscript : access.subscripts()) {
      const ArrayType& type = access.array->type.array();
      const std::int64_t stride =
          type.is_blocked(position) ? kDynamic : known_stride(access.array, position);
      ++position;
      const Step step = steps_[subscript];
      if (step == kUniform) continue;
      if (!step || stride == kDynamic || std::abs(stride) > kHugeSpan) return kVarying;
      total += *step * stride;
    }
    return total;
  }

  void visit_access(const Op& op, Frequency frequency) {
    const bool reads = effect_of(op.code) == Effect::Reads;
    const int size = (reads ? op.result() : op.operands.back())->type.shape().size();
    const double scalar = kAccess + (kCheap * (size - 1));
    const Step step = address_step(op);
    const std::int64_t reach = reads || (has_masks_ && size < 4) ? 4 * size : size;
    if (!step || std::abs(*step) > reach)
      return add_lane_by_lane(frequency, scalar, kLaneAccess * size);
    add(frequency, scalar, std::abs(*step) <= 1 ? kAccess * size : 3 * kAccess * size);
  }

  void visit_plain_update(const Op& op, Frequency frequency) {
    const int size = op.operands.back()->type.shape().size();
    const double scalar = (kAccess + (2 * kCheap)) * size;
    const Step step = address_step(op);
    if (step && std::abs(*step) == size) return add(frequency, scalar, scalar);
    add_lane_by_lane(frequency, scalar, (kLaneAccess + kCheap) * ((size + 3) >> 2));
  }

  void visit_control(const Op& op, Frequency frequency) {
    const bool diverges = steps_.diverges(op);
    Frequency inner = frequency;
    if (op.code == Opcode::If) {
      if (op.attributes.rare) return;
      inner = {frequency.scalar / 2, frequency.with_lanes * (diverges ? 0.8 : 0.5)};
    } else {
      const auto known = op.code == Opcode::For ? constant_trips(op) : std::nullopt;
      const double trips = known ? static_cast<double>(*known) : kUnknownTrips;
      cost.is_bounded = cost.is_bounded && known.has_value();
      inner = {frequency.scalar * trips,
               frequency.with_lanes * trips * (diverges ? kIdleFactor : 1)};
    }
    add(inner, kCheap, diverges ? 4 * kCheap : kCheap);
    for (const Region* region : op.regions) visit(*region, inner);
  }

  Divergence steps_;
  int width_;
  bool has_masks_;
};

}  // namespace

double arithmetic_cost(const Op& op) {
  if (!is_elementwise(op.code)) return 0;
  if (is_elementary(op.code) || op.code == Opcode::PowInt) {
    return op.result()->dtype() == DType::F64 ? kLibraryCall : kLibraryCall / 2;
  }
  if (is_division(op.code)) return op.code == Opcode::Div || op.operands[1]->constant() ? 3 : 8;
  if (op.code == Opcode::Sqrt) return 5;
  return op.code == Opcode::Rsqrt ? 8 : kCheap;
}

double runs_per_iteration(const Op& op, const Op& loop) {
  double runs = 1;
  for (const Op* outer = op.parent->parent; outer != &loop; outer = outer->parent->parent) {
    const auto known = outer->code == Opcode::For ? constant_trips(*outer) : std::nullopt;
    const double trips = known ? static_cast<double>(*known) : kUnknownTrips;
    runs *= is_loop(outer->code) ? trips : 0.5;
  }
  return runs;
}

LoopCost estimate_cost(const Op& loop, const Value* index, const Target& target) {
  return Estimator(loop, index, target).cost;
}

}  // namespace lanewise::passes
