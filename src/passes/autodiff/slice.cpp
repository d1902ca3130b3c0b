#include "passes/autodiff/slice.h"

#include <algorithm>

#include "ir/channels.h"
#include "passes/autodiff/forms.h"

namespace lanewise::passes::autodiff {
namespace {

using namespace ir;

/// A replay has no use for the model of a named derivative.
ValueSpan needed_operands(const Op& op) {
  return op.code == Opcode::WithDerivative ? ValueSpan(op.operands).first(1) : fixed_operands(op);
}

/// The value that stands for each of a control op's channels.
ValueSpan channels_of(const Op& op) {
  if (op.code == Opcode::If) return op.results;
  return ValueSpan(op.regions.back()->arguments).last(op.results.size());
}

}  // namespace

void Slice::need(const Value* value) {
  mark(value);
  drain();
}

void Slice::need(ValueSpan values) {
  for (const Value* value : values) mark(value);
  drain();
}

void Slice::need(const Op& op) {
  mark(&op);
  drain();
}

void Slice::need_place(const Op& op) {
  if (op.parent != scope_) mark(parent_of(op));
  need(is_access(op.code) ? Access(op).subscripts() : ValueSpan());
}

void Slice::mark(const Value* value) {
  if (!value->constant() && values_.insert(value).second) pending_.push_back(value);
}

void Slice::mark(const Op* op) {
  for (; op != scope_->parent && has_op_.insert(op).second; op = parent_of(*op)) {
    ops_.push_back(op);
    for (const Value* operand : needed_operands(*op)) mark(operand);
    if (op->code != Opcode::While) continue;
    mark(op->regions[0]->yields[0]);
    mark(SerialLoop(*op).index);
  }
}

void Slice::drain() {
  while (!pending_.empty()) {
    const Value* value = pending_.back();
    pending_.pop_back();
    const bool is_own_argument = value->def == nullptr && value->region == scope_;
    if (!is_own_argument && is_within(value->region, *scope_)) trace(*value);
  }
}

void Slice::trace(const Value& value) {
  const Op* op = value.def != nullptr ? value.def : value.region->parent;
  mark(op);
  if (op->regions.empty()) return;
  const Channel channel(value);
  if (!channel.exists()) return;
  mark(channel.in(channels_of(*op)));
  mark(channel.second_source());
  mark(channel.first_source());
}

void Replayer::replay(const Region& region, const Slice& slice) {
  const Slice* outer = std::exchange(slice_, &slice);
  for (const Op* op : region.ops) visit(*op);
  slice_ = outer;
}

void Replayer::rewrite(const Op& op) {
  before(op);
  if (slice_->has(op)) {
    if (op.code == Opcode::WithDerivative) {
      replace(op.result(), map(op.operands[0]));
    } else if (op.regions.empty()) {
      replay_op(op);
    } else {
      replay_control(op);
    }
  }
  after(op);
}

void Replayer::replay_control(const Op& op) {
  const ValueSpan channels = channels_of(op);
  const auto live = [&](ValueSpan values) {
    Values kept(values.begin(), values.end() - std::ssize(channels));
    for (std::size_t k = 0; Value* value : values.last(channels.size())) {
      if (slice_->has(channels[k++])) kept.push_back(value);
    }
    return kept;
  };
  const bool is_branch = op.code == Opcode::If;
  const Values operands = map(is_branch ? op.operands : live(op.operands));
  std::vector<Region*> regions;
  for (const Region* old : op.regions) {
    const bool is_test = op.code == Opcode::While && old == op.regions[0];
    regions.push_back(b.region([&] {
      if (!is_branch) copy_arguments(live(old->arguments), &b.current_region());
      replay(*old, *slice_);
      b.yield(map(is_test ? old->yields : live(old->yields)));
    }));
  }
  const Values results = live(op.results);
  replace(results, b.create(op.code, operands, types_of(results), op.attributes, regions)->results);
}

}  // namespace lanewise::passes::autodiff
