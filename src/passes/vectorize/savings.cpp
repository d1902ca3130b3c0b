#include "passes/vectorize/savings.h"

#include <algorithm>

#include "passes/analysis/divergence.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

constexpr double kNegligibleShare = 0.03;
constexpr double kUnknownTrips = 64;
constexpr double kOpsSpared = 4;

class Estimator {
 public:
  Estimator(const Op& loop, const Interior& interior)
      : interior_(interior), steps_(loop, loop.regions[0]->arguments[0]) {
    visit(*loop.regions[0], 1, false);
    savings.are_negligible = spared_ < kNegligibleShare * total_;
  }

  Savings savings;

 private:
  /// In a loop that lanes leave at different times, the interior `keeps_mask` too.
  void visit(const Region& region, double frequency, bool keeps_mask) {
    for (const Op* op : region.ops) {
      total_ += frequency;
      const bool is_masked = op->regions.empty() && effect_of(op->code) != Effect::Pure &&
                             !steps_.are_uniform(op->operands);
      savings.accesses += is_masked && op->code != Opcode::Guard ? 1 : 0;
      const bool loses_mask = is_masked && !keeps_mask;
      if (loses_mask || interior_.decided.contains(op) || interior_.transparent.contains(op))
        spared_ += kOpsSpared * frequency;
      if (loses_mask && (op->code == Opcode::Read || op->code == Opcode::Write)) {
        const Value* moved = op->results.empty() ? op->operands.back() : op->result();
        savings.moves_aggregates = savings.moves_aggregates || moved->type.is_aggregate();
        // Under a mask, elements that need a transpose are written one lane at a time.
        if (const int size = moved->type.shape().size(); size >= 4)
          spared_ += kOpsSpared * size * frequency;
      }
      savings.has_loop = savings.has_loop || is_loop(op->code);
      double trips = is_loop(op->code) ? kUnknownTrips : 1;
      if (const auto known = op->code == Opcode::For ? constant_trips(*op) : std::nullopt)
        trips = std::min(trips, static_cast<double>(*known));
      const bool diverges = is_loop(op->code) && steps_.diverges(*op);
      for (const Region* nested : op->regions)
        visit(*nested, frequency * trips, keeps_mask || diverges);
    }
  }

  const Interior& interior_;
  Divergence steps_;
  double total_ = 0;
  double spared_ = 0;
};

}  // namespace

Savings estimate_savings(const Op& loop, const Interior& interior) {
  return Estimator(loop, interior).savings;
}

}  // namespace lanewise::passes
