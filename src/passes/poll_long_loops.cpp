#include "passes/poll_long_loops.h"

#include <algorithm>

#include <limits>
#include <utility>
#include <vector>

#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

constexpr double kUnknown = std::numeric_limits<double>::infinity();
/// A loop that runs no more ops than this is over in a millisecond or so.
constexpr double kBriefOps = 1 << 20;
/// Beside a body of this many ops, a poll costs under a hundredth.
constexpr double kLongBody = 300;

bool keeps_steps(Opcode code) {
  return code == Opcode::Add || code == Opcode::Sub || code == Opcode::Mul || code == Opcode::Neg ||
         code == Opcode::Shl || code == Opcode::Cast || code == Opcode::Splat;
}

class Poller {
 public:
  explicit Poller(const Function& function)
      : follows_box_(function.value_count()), steps_with_(function.value_count()) {
    const int box = function.task ? 2 * function.task->rank : 0;
    for (int k = 0; k < box; ++k) follows_box_[function.parameters()[k]->id] = true;
  }

  /// Returns how many ops the region may run.
  double visit(const Region& region) {
    double ops = 0;
    for (Op* op : region.ops) {
      trace(*op);
      ops += op->code == Opcode::For ? visit_for(*op) : visit_other(*op);
    }
    return ops;
  }

 private:
  void trace(const Op& op) {
    const bool follows_box =
        std::ranges::any_of(op.operands, [&](const Value* in) { return follows_box_[in->id]; });
    for (const Value* result : op.results) follows_box_[result->id] = follows_box;
    if (loop_ == nullptr) return;
    const auto steps = [&](const Value* value) { return steps_with_[value->id] == loop_; };
    if (keeps_steps(op.code) && std::ranges::any_of(op.operands, steps)) {
      steps_with_[op.result()->id] = loop_;
    } else if (op.code == Opcode::Read || op.code == Opcode::Write || op.code == Opcode::Update) {
      walks_array_ = walks_array_ || steps(op.operands[1]);
    }
  }

  double visit_other(const Op& op) {
    double ops = 1;
    for (const Region* region : op.regions) ops += visit(*region);
    if (op.code == Opcode::While) ops = kUnknown;
    return ops;
  }

  double visit_for(Op& loop) {
    const Op* outer = std::exchange(loop_, &loop);
    const bool outer_walks_array = std::exchange(walks_array_, false);
    steps_with_[loop.regions[0]->arguments[0]->id] = &loop;
    const double body = 1 + visit(*loop.regions[0]);
    const auto trips = constant_trips(loop);
    const double ops =
        trips ? body * static_cast<double>(std::max<std::int64_t>(*trips, 1)) : kUnknown;
    const bool is_hot =
        follows_box_[loop.operands[1]->id] ? body <= kBriefOps : walks_array_ && body < kLongBody;
    loop.attributes.polls = ops > kBriefOps && !is_hot;
    loop_ = outer;
    walks_array_ = outer_walks_array;
    return ops;
  }

  std::vector<bool> follows_box_;
  /// For each value, the loop whose index it is a linear function of.
  std::vector<const Op*> steps_with_;
  const Op* loop_ = nullptr;
  bool walks_array_ = false;
};

}  // namespace

void poll_long_loops(Function& function) { Poller(function).visit(function.body()); }

}  // namespace lanewise::passes
