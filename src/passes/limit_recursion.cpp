#include "passes/limit_recursion.h"

#include <algorithm>

#include "ir/call_graph.h"
#include "ir/rewriter.h"
#include "support/stack.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// The return address, saved registers, alignment, and the check that this pass adds.
constexpr std::int64_t kFrameOverhead = 160;

/// As if every value were spilled, and every op that passes values had memory for them.
std::int64_t bound_frame(const Function& function) {
  std::int64_t bytes = kFrameOverhead;
  const auto add = [&](const Values& values) {
    for (const Value* value : values) bytes += std::int64_t{8} * word_count(value->type);
  };
  add(function.parameters());
  walk(function.body(), [&](const Op& op) {
    add(op.results);
    for (const Region* region : op.regions) add(region->arguments);
    if (op.code == Opcode::Slot) {
      bytes += 64 + (scalar_count(op.result()->type.array()) * byte_size(op.result()->dtype()));
    } else if (effect_of(op.code) == Effect::Observable) {
      bytes += 32;
      add(op.operands);
      add(op.results);
    }
  });
  return bytes;
}

class Limiter : public Rewriter {
 public:
  /// `frames` is zero for the functions that cannot recurse.
  Limiter(const Function& source, Builder& builder, const std::vector<std::int64_t>& frames,
          bool is_callee, const Target& target)
      : Rewriter(source, builder), frames_(frames), target_(target) {
    if (is_callee) room_ = b.add_argument(&b.current_region(), DType::I64, "room");
  }

 private:
  Value* room() {
    if (room_ != nullptr) return room_;
    if (target_.is_gpu) return b.integer(DType::I64, target_.stack_bytes);
    return b.cast(b.value(Opcode::StackRoom, {}, DType::U64), DType::I64);
  }

  void rewrite(const Op& op) override {
    const std::int64_t frame = op.code == Opcode::Call ? frames_[op.attributes.immediate] : 0;
    if (frame == 0) return Rewriter::rewrite(op);
    const Expr left = Expr(b, room()) - frame;
    b.check(left >= 0, kStackOverflow);
    copy(op, concat({left}, map(op.operands)));
  }

  const std::vector<std::int64_t>& frames_;
  const Target& target_;
  Value* room_ = nullptr;
};

}  // namespace

void limit_recursion(Module& module, const Context& context) {
  const CallGraph graph(module);
  const std::vector<bool> recurses = graph.with_callers(graph.closes_cycle);
  if (!recurses[0]) return;
  // A frame covers those of the callees that make no check of their own.
  std::vector<std::int64_t> frames(module.functions.size());
  for (const std::int64_t number : graph.bottom_up) {
    for (const std::int64_t callee : graph.callees[number]) {
      if (!recurses[callee]) frames[number] = std::max(frames[number], frames[callee]);
    }
    frames[number] += bound_frame(module[number]);
  }
  for (const std::int64_t number : graph.bottom_up) {
    if (!recurses[number]) frames[number] = 0;
  }
  for (const std::int64_t number : graph.bottom_up) {
    const bool is_callee = number != 0 && !module[number].task;
    if (recurses[number]) rewrite_with<Limiter>(module[number], frames, is_callee, context.target);
  }
}

}  // namespace lanewise::passes
