#include "passes/remove_dead_code.h"

#include <algorithm>
#include <unordered_set>

#include "ir/channels.h"

namespace lanewise::passes {
namespace {

using namespace ir;

bool is_root(const Op& op) {
  if (op.code == Opcode::Load)
    return op.operands.size() > 1 && op.attributes.bounds != Bounds::Unchecked;
  const Effect effect = effect_of(op.code);
  return op.code == Opcode::While || effect == Effect::Writes || effect == Effect::Observable;
}

/// The values of one channel live and die together.
class Sweeper {
 public:
  explicit Sweeper(Function& function) : is_live_(function.value_count()) {
    for (const Value* value : function.body().yields) need(value);
    walk(function.body(), [&](const Op& op) {
      if (is_root(op)) need(op);
    });
    while (!pending_.empty()) {
      const Value* value = pending_.back();
      pending_.pop_back();
      trace(*value);
    }
    sweep(function.body());
  }

 private:
  void need(const Value* value) {
    if (is_live_[value->id]) return;
    is_live_[value->id] = true;
    pending_.push_back(value);
  }

  void need(const Op& first) {
    for (const Op* op = &first; op != nullptr && live_ops_.insert(op).second;
         op = op->parent->parent) {
      for (const Value* operand : fixed_operands(*op)) need(operand);
      if (op->code == Opcode::While) need(op->regions[0]->yields[0]);
    }
  }

  void trace(const Value& value) {
    const Op* op = value.def != nullptr ? value.def : value.region->parent;
    if (op == nullptr) return;
    need(*op);
    if (op->regions.empty()) return;
    const Channel channel(value);
    if (!channel.exists()) return;
    need(channel.in(op->results));
    need(channel.first_source());
    need(channel.second_source());
  }

  void drop_dead_channels(Values& values, const Values& results) const {
    std::size_t kept = values.size() - results.size();
    for (std::size_t k = 0, first = kept; k < results.size(); ++k) {
      if (is_live_[results[k]->id]) values[kept++] = values[first + k];
    }
    values.resize(kept);
  }

  void sweep(Region& region) const {
    std::erase_if(region.ops, [&](const Op* op) { return !live_ops_.contains(op); });
    for (Op* op : region.ops) {
      if (op->regions.empty()) continue;
      const Values results = op->results;
      const bool is_loop = op->code != Opcode::If;
      drop_dead_channels(op->results, results);
      if (is_loop) drop_dead_channels(op->operands, results);
      for (Region* nested : op->regions) {
        if (is_loop) drop_dead_channels(nested->arguments, results);
        if (yields_channels(*nested)) drop_dead_channels(nested->yields, results);
        sweep(*nested);
      }
    }
  }

  std::vector<bool> is_live_;
  std::unordered_set<const Op*> live_ops_;
  std::vector<const Value*> pending_;
};

}  // namespace

void remove_dead_code(Function& function) { Sweeper{function}; }

}  // namespace lanewise::passes
