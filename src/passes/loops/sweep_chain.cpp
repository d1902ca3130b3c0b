#include "passes/loops/sweep_chain.h"

#include <algorithm>

#include "passes/loops/nests.h"
#include "passes/loops/subscripts.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// Bounds the search, which pairs every touch with every other.
constexpr std::size_t kMaxTouches = 400;

bool is_in_line(const Op& access, const Op& sweep) {
  const Op* loop = enclosing(access, Opcode::For);
  return loop != nullptr && is_defined_inside(*loop->regions[0]->arguments[0], sweep) &&
         Access(access).indices.size() > sweep.regions[0]->arguments.size();
}

}  // namespace

SweepChain::SweepChain(std::span<Op* const> ops, const Dependences& dependences) {
  std::size_t settled = 0;
  for (const Op* op : ops) {
    const bool is_free = effect_of(op->code) == Effect::Pure || op->code == Opcode::Alloc ||
                         op->code == Opcode::Check;
    if (is_free && !sweeps.empty()) {
      between.push_back(op);
    } else if (join(*op, dependences)) {
      settled = between.size();
    } else {
      break;
    }
  }
  between.resize(settled);
}

bool SweepChain::join(const Op& sweep, const Dependences& dependences) {
  if (!is_free_box(sweep) || contains(*sweep.regions[0], Opcode::Parallel) ||
      count_exception_classes(sweep) != 0 || has_ordered_effect(sweep)) {
    return false;
  }
  if (!sweeps.empty() &&
      (sweep.operands != sweeps[0]->operands || sweep.attributes != sweeps[0]->attributes)) {
    return false;
  }
  const std::vector<Touch> touches = touches_in(sweep);
  if (uses_.size() + touches.size() > kMaxTouches) return false;
  for (const Touch& touch : touches) {
    const auto conflicts = [&](const Use& earlier) {
      return (touch.writes || earlier.touch.writes) &&
             dependences.may_overlap(touch.array, earlier.touch.array) &&
             !stay_with_point(earlier, {touch, &sweep});
    };
    if (!is_load_or_store(*touch.op) || std::ranges::any_of(uses_, conflicts)) return false;
  }
  for (const Touch& touch : touches) uses_.push_back({touch, &sweep});
  sweeps.push_back(&sweep);
  return true;
}

/// Whether they can reach one element only from one point: each index decides a subscript in both.
bool SweepChain::stay_with_point(const Use& a, const Use& b) {
  if (a.touch.array != b.touch.array || !is_plain_access(*a.touch.op) ||
      !is_plain_access(*b.touch.op)) {
    return false;
  }
  const ValueSpan first = Access(*a.touch.op).indices;
  const ValueSpan second = Access(*b.touch.op).indices;
  for (std::size_t axis = 0; const Value* index : a.sweep->regions[0]->arguments) {
    const Value* other = b.sweep->regions[0]->arguments[axis++];
    bool is_pinned = false;
    for (std::size_t k = 0; k < first.size(); ++k) {
      const auto shift = shift_of(first[k], index, *a.sweep);
      is_pinned = is_pinned || (shift && shift == shift_of(second[k], other, *b.sweep));
    }
    if (!is_pinned) return false;
  }
  return true;
}

bool SweepChain::hands_on_lines() const {
  return std::ranges::any_of(uses_, [&](const Use& writer) {
    const auto reads_it = [&](const Use& use) {
      return &use > &writer && use.sweep != writer.sweep && use.touch.array == writer.touch.array &&
             is_in_line(*use.touch.op, *use.sweep);
    };
    return writer.touch.writes && is_in_line(*writer.touch.op, *writer.sweep) &&
           std::ranges::any_of(uses_, reads_it);
  });
}

std::vector<const Value*> SweepChain::temporaries(const std::vector<int>& uses) const {
  std::vector<const Value*> found;
  for (const Use& candidate : uses_) {
    const Value* array = candidate.touch.array;
    if (array->defined_by(Opcode::Alloc) == nullptr || array->region != sweeps[0]->parent ||
        std::ranges::count(found, array) != 0) {
      continue;
    }
    const auto is_own = [&](const Use& use) {
      return use.touch.array == array && use.touch.op->attributes.bounds == Bounds::Unchecked &&
             starts_at_point(*use.touch.op, *use.sweep);
    };
    if (std::ranges::count_if(uses_, is_own) == uses[array->id]) found.push_back(array);
  }
  return found;
}

}  // namespace lanewise::passes
