#include "passes/analysis/hazards.h"

#include <algorithm>
#include <set>

#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// For each lane. With the most lanes, this takes a megabyte of stack.
constexpr std::int64_t kMaxLocalBytes = 16 << 10;

/// Raising a flag, by storing a constant, works in any order.
bool races_on_one_place(const SharedAccesses& group, const Op& loop) {
  std::set<Values> loaded;
  std::set<Values> stored;
  for (const Op* op : group.ops) {
    const Access access(*op);
    if (!are_invariant(access.subscripts(), loop)) continue;
    Values place(access.indices.begin(), access.indices.end());
    place.push_back(access.array);
    if (op->code == Opcode::Load) loaded.insert(place);
    if (op->code == Opcode::Store && !access.value->constant()) stored.insert(place);
  }
  return std::ranges::any_of(stored, [&](const Values& place) { return loaded.contains(place); });
}

bool is_order_free(const SharedAccesses& group, const Op& loop, const std::vector<int>& uses) {
  const auto only_reads = [](const Op* op) { return rule_of(op->code) == Rule::Load; };
  if (std::ranges::all_of(group.ops, only_reads)) return true;
  if (group.is_tangled) return false;
  const auto is_blind_update = [&](const Op* op) {
    return op->code == Opcode::Atomic && uses[op->result()->id] == 0 &&
           op->attributes.combiner == group.ops.front()->attributes.combiner;
  };
  return std::ranges::all_of(group.ops, is_blind_update) ||
         are_disjoint_across_iterations(group.ops, loop);
}

/// Whether iterations that differ along `axis` never meet. Along the last, only those of one row
/// could be lanes together.
bool is_free_along(const SharedAccesses& group, const Op& loop, std::size_t axis,
                   const Dependences& dependences) {
  if (group.is_tangled) return false;
  const Values& indices = loop.regions[0]->arguments;
  std::vector<Gap> gaps{{indices[axis], indices[axis], 1}};
  for (std::size_t outer = 0; outer < axis && axis + 1 == indices.size(); ++outer)
    gaps.push_back({indices[outer], indices[outer], 0, 0});
  std::vector<Touch> touches;
  touches.reserve(group.ops.size());
  for (const Op* op : group.ops) touches.push_back({op, op->operands[0], op->code != Opcode::Load});
  return dependences.find_conflict(touches, loop,
                                   [&](const Touch&, const Touch&) { return gaps; }) == nullptr;
}

}  // namespace

std::optional<Hazard> find_race(const Op& loop, const Context& context) {
  if (loop.attributes.independent) return std::nullopt;
  const auto races = [&](const SharedAccesses& group) { return races_on_one_place(group, loop); };
  if (std::ranges::none_of(shared_accesses(loop, context), races)) return std::nullopt;
  return Hazard{
      "iterations read and assign one shared variable; use an atomic to run them in parallel",
      true};
}

std::optional<Hazard> find_hazard(const Op& loop, const std::vector<int>& uses,
                                  const Context& context) {
  if (loop.attributes.lanes == 1) return Hazard{"its order decides which exception is raised"};
  bool prints = false;
  bool spins = false;
  bool calls = false;
  bool has_arrays = false;
  bool activates = false;
  std::int64_t local_bytes = 0;
  walk_inside(loop, [&](const Op& op) {
    prints = prints || op.code == Opcode::Print;
    const bool calls_in_order = op.code == Opcode::Call && !op.attributes.independent;
    calls = calls || (calls_in_order && op.attributes.lanes == 1);
    has_arrays = has_arrays || works_on_whole_arrays(op);
    activates = activates || (calls_in_order && op.attributes.rare);
    if (op.code == Opcode::Slot) {
      local_bytes += scalar_count(op.result()->type.array()) * byte_size(op.result()->dtype());
    }
    if ((op.code == Opcode::Atomic || synchronizes(op.code)) && uses[op.result()->id] != 0) {
      const Op* retry = enclosing(op, Opcode::While);
      // A rare one is an activation, which is safe in lockstep.
      spins = spins || (retry != nullptr && !retry->attributes.rare &&
                        enclosing(*retry, Opcode::Parallel) != nullptr);
    }
  });
  if (spins)
    return Hazard{"a while loop uses the result of an atomic, so lanes could wait on each other"};

  if (std::optional<Hazard> race = find_race(loop, context)) return race;
  if (activates)
    return Hazard{"it writes many cells of sparse fields, and looks at which are active"};
  if (calls) return Hazard{"it calls a func that is recursive, or too large to inline"};
  if (has_arrays) return Hazard{"each iteration makes arrays, or multiplies them"};
  if (prints) return Hazard{"it prints"};
  if (local_bytes > kMaxLocalBytes)
    return Hazard{"its local arrays are too large to copy for each lane"};
  return std::nullopt;
}

Freedom find_freedom(const Op& loop, const std::vector<int>& uses, const Dependences& dependences,
                     const Context& context) {
  std::vector<SharedAccesses> ordered;
  if (context.in_order || loop.attributes.threads == 1) ordered = shared_accesses(loop, context);
  std::erase_if(ordered, [&](const auto& group) {
    return (loop.attributes.independent && !group.has(Opcode::Atomic)) ||
           is_order_free(group, loop, uses);
  });
  Freedom freedom{.may_reorder = ordered.empty()};
  for (std::size_t axis = 0; axis < loop.regions[0]->arguments.size(); ++axis) {
    const auto is_free = [&](const auto& group) {
      return is_free_along(group, loop, axis, dependences);
    };
    if (std::ranges::all_of(ordered, is_free)) freedom.lane_axes.push_back(axis);
  }
  return freedom;
}

}  // namespace lanewise::passes
