#include "passes/loops/sweep_nest.h"

#include <algorithm>

#include "ir/arrays.h"
#include "passes/analysis/divergence.h"
#include "passes/analysis/facts.h"
#include "passes/analysis/loops.h"
#include "passes/loops/nests.h"
#include "passes/loops/subscripts.h"

namespace lanewise::passes {

using namespace ir;

/// Between the sweeps there may be only what every point can repeat with no effect.
bool SweepNest::gather(const Region& region) {
  return std::ranges::all_of(region.ops, [&](const Op* op) {
    if (op->code == Opcode::Parallel) {
      sweeps.push_back(op);
      return op->attributes.independent && op->attributes == sweeps.front()->attributes &&
             types_of(op->operands) == types_of(sweeps.front()->operands) &&
             are_invariant(op->operands, loop_);
    }
    if (op->code == Opcode::If || op->code == Opcode::For) {
      return std::ranges::none_of(op->results, &Type::is_array, &Value::type) &&
             std::ranges::all_of(op->regions,
                                 [&](const Region* nested) { return gather(*nested); });
    }
    return effect_of(op->code) == Effect::Pure || op->code == Opcode::Alloc ||
           (op->code == Opcode::Load && op->attributes.bounds == Bounds::Unchecked);
  });
}

bool SweepNest::may_have_one_box(const Dependences& dependences) const {
  Facts facts(dependences.ranges, loop_);
  for (const Op* sweep : sweeps) {
    for (std::size_t k = 0; k < sweep->operands.size(); ++k)
      facts.assume_equal(sweep->operands[k], sweeps.front()->operands[k]);
  }
  return facts.constraints.may_hold();
}

const Op* SweepNest::sweep_around(const Op& op) const {
  const Op* sweep = nullptr;
  for (const Op* outer = op.parent->parent; outer != &loop_; outer = outer->parent->parent) {
    if (outer->code == Opcode::Parallel) sweep = outer;
  }
  return sweep;
}

bool SweepNest::is_carried(const Value* array) const {
  return array->def == nullptr && array->region == loop_.regions[0];
}

/// Whether each array that is carried, or made between the sweeps, is used only at the point's own
/// indices. A carried one must only be read, since at first it is an array from outside.
bool SweepNest::are_temporaries_pointwise() const {
  bool are_pointwise = true;
  walk_inside(loop_, [&](const Op& op) {
    for (const Value* array : op.operands) {
      if (!array->type.is_array() || !is_defined_inside(*array, loop_)) continue;
      if (array->def != nullptr && sweep_around(*array->def) != nullptr) continue;
      const Op* sweep = sweep_around(op);
      const bool can_shrink =
          is_carried(array) ? op.code == Opcode::Load : array->defined_by(Opcode::Alloc) != nullptr;
      are_pointwise = are_pointwise && can_shrink && is_access(op.code) && sweep != nullptr &&
                      is_at_point(op, *sweep);
    }
  });
  return are_pointwise;
}

bool SweepNest::carries_only_temporaries(const std::vector<Touch>& touches,
                                         const Dependences& dependences) const {
  const auto rank = std::ssize(sweeps.front()->regions[0]->arguments);
  for (std::size_t k = 2; const Value* next : loop_.regions[0]->yields) {
    const Value* initial = loop_.operands[k++];
    if (!next->type.is_array()) continue;
    const auto overwrites = [&](const Touch& touch) {
      return touch.writes && dependences.may_overlap(touch.array, initial);
    };
    if (next->defined_by(Opcode::Alloc) == nullptr || !is_defined_inside(*next, loop_) ||
        initial->defined_by(Opcode::NoArray) != nullptr || next->type.array().rank() != rank ||
        std::ranges::any_of(touches, overwrites)) {
      return false;
    }
  }
  return true;
}

bool SweepNest::is_separable(const Dependences& dependences) const {
  if (!is_regular_ || sweeps.empty() || has_ordered_effect(loop_) ||
      count_exception_classes(loop_) > 1 || !may_have_one_box(dependences) ||
      !are_temporaries_pointwise()) {
    return false;
  }
  std::vector<Touch> touches = touches_in(loop_);
  std::erase_if(touches, [&](const Touch& touch) { return is_carried(touch.array); });
  for (std::size_t axis = 0; axis < sweeps.front()->operands.size() / 2; ++axis) {
    const auto further = [&](const Touch& first, const Touch& second) {
      const Op* a = sweep_around(*first.op);
      const Op* b = sweep_around(*second.op);
      if (a == nullptr || b == nullptr) return std::vector<Gap>{};
      return std::vector<Gap>{{a->regions[0]->arguments[axis], b->regions[0]->arguments[axis], 1}};
    };
    if (dependences.find_conflict(touches, loop_, further) != nullptr) return false;
  }
  return carries_only_temporaries(touches, dependences);
}

const char* SweepNest::find_gain() const {
  const Divergence along_loop(loop_, loop_.regions[0]->arguments[0]);
  bool straightens = false;
  bool breaks_stream = false;
  for (const Op* sweep : sweeps) {
    const std::vector<Divergence> along_box = steps_along_axes(*sweep);
    walk_inside(*sweep, [&](const Op& op) {
      if (!is_access(op.code) || is_defined_inside(*op.operands[0], loop_)) return;
      const auto moves = [&](Motion how) { return moves_along_some_axis(op, along_box, how); };
      const Motion serially = motion_of(op, along_loop);
      straightens |= serially == Motion::Creeps && moves(Motion::Leaps) && !moves(Motion::Creeps);
      breaks_stream |= serially == Motion::Leaps && (moves(Motion::Creeps) || moves(Motion::Leaps));
    });
  }
  if (straightens) return "to follow memory";
  return breaks_stream ? nullptr : "to keep each element in a register";
}

}  // namespace lanewise::passes
