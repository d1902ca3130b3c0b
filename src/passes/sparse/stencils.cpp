#include "passes/sparse/stencils.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "ir/search.h"

namespace lanewise::passes::sparse {
namespace {

using namespace ir;
using Role = Sparsity::Role;

bool is_or_holds(const Op& outer, const std::function<bool(const Op&)>& test) {
  return test(outer) || any_op_inside(outer, test);
}

bool may_activate(const Op& outer) {
  return is_or_holds(outer, [](const Op& op) {
    return op.code != Opcode::Load && std::ranges::any_of(op.operands, sparsity_of);
  });
}

/// Indices that are clamped, or wrap, would not keep their distances. An `observe` looks its cell
/// up afresh, and activates nothing, so it can share the place of neither a read nor a write.
bool can_join_stencil(const Op& op) {
  if (op.code == Opcode::Observe) return false;
  const Sparsity* sparsity = is_access(op.code) ? sparsity_of(op.operands[0]) : nullptr;
  if (sparsity == nullptr || sparsity->role != Role::Field || is_list(sparsity->levels) ||
      sparse_end(sparsity->levels) == 0 || op.attributes.bounds == Bounds::Clamp) {
    return false;
  }
  const auto is_small = [](const Axis& axis) {
    return std::max(axis.extent, std::abs(axis.origin)) < kHugeSpan;
  };
  return std::ranges::all_of(op.operands[0]->type.array().axes, is_small) &&
         std::ranges::all_of(Access(op).indices, [](auto* i) { return i->dtype() == DType::I32; });
}

/// An index as a base and a constant.
std::pair<Value*, std::int64_t> split(Value* index) {
  if (const auto known = index->constant_int()) return {nullptr, *known};
  const Op* sum = index->defined_by(Opcode::Add);
  const auto offset = sum != nullptr ? sum->operands[1]->constant_int() : std::nullopt;
  return offset ? std::pair(sum->operands[0], *offset) : std::pair(index, std::int64_t{0});
}

}  // namespace

bool minds_activity(const Op& op, const Op* ignored) {
  return is_or_holds(op, [&](const Op& inner) {
    if (&inner == ignored) return false;
    return std::ranges::any_of(inner.operands, [&](const Value* operand) {
      const Sparsity* sparsity = sparsity_of(operand);
      if (sparsity == nullptr || sparsity->role == Role::Frozen) return false;
      return sparsity->role != Role::Field || is_list(sparsity->levels) || !is_access(inner.code);
    });
  });
}

std::vector<std::int64_t> block_key(const Op& access) {
  const Levels levels = sparsity_of(access.operands[0])->levels;
  std::vector<std::int64_t> key{static_cast<int>(access.attributes.bounds)};
  for (const Level& level : levels.first(sparse_end(levels))) {
    key.push_back(level.node);
    key.insert(key.end(), level.extents.begin(), level.extents.end());
  }
  for (const Axis& axis : access.operands[0]->type.array().axes) {
    key.insert(key.end(), {axis.origin, axis.extent});
  }
  return key;
}

Stencil::Stencil(const Op& first, Values bases)
    : bases_(std::move(bases)), block_(bases_.size(), 1) {
  const Levels levels = sparsity_of(first.operands[0])->levels;
  for (const Level& level : levels.subspan(sparse_end(levels))) {
    std::ranges::transform(block_, level.extents, block_.begin(), std::multiplies());
  }
}

std::pair<std::int64_t, std::int64_t> Stencil::row_of(Offsets point, std::size_t axis) const {
  std::int64_t low = point[axis];
  std::int64_t high = low;
  for (const auto& [other, place] : places_) {
    point[axis] = other[axis];
    if (point != other) continue;
    low = std::min(low, other[axis]);
    high = std::max(high, other[axis]);
  }
  return {low, high};
}

Place Stencil::place_of(const Offsets& point, std::span<const Expr> distances,
                        const LookUp& look_up, std::size_t first_axis) {
  std::optional<Place>& place = places_.at(point);
  for (std::size_t axis = first_axis; !place && axis < point.size(); ++axis) {
    const auto [low, high] = row_of(point, axis);
    if (point[axis] == low || point[axis] == high || high - low > block_[axis]) continue;
    const auto end_at = [&](std::int64_t offset) {
      Offsets end = point;
      end[axis] = offset;
      return place_of(end, distances, look_up, axis + 1);
    };
    const Place below = end_at(low);
    const Place above = end_at(high);
    const Expr within = distances[axis].cast(DType::U32).apply(Opcode::Rem, block_[axis]);
    const Expr is_with_low = within.cast(DType::I32) >= point[axis] - low;
    place = {is_with_low.builder().select(is_with_low, below.slot, above.slot),
             (is_with_low & below.is_active) | (~is_with_low & above.is_active)};
  }
  if (!place) place = look_up(point);
  return *place;
}

Stencils::Stencils(const Region& region) {
  using Open = std::map<std::pair<std::vector<std::int64_t>, Values>, Stencil*>;
  Open reads;
  Open writes;
  for (const Op* op : region.ops) {
    if (!reads.empty() && may_activate(*op)) reads.clear();
    if (!writes.empty() && minds_activity(*op)) writes.clear();
    if (!can_join_stencil(*op)) continue;
    Values bases;
    Stencil::Offsets offsets;
    for (Value* index : Access(*op).indices) {
      std::tie(bases.emplace_back(), offsets.emplace_back()) = split(index);
    }
    Stencil*& stencil = (op->code == Opcode::Load ? reads : writes)[{block_key(*op), bases}];
    if (stencil == nullptr) stencil = &stencils_.emplace_back(*op, bases);
    stencil->add(offsets);
    points_.emplace(op, Point{stencil, offsets});
  }
}

const Stencils::Point* Stencils::find(const Op& op) const {
  const auto found = points_.find(&op);
  return found == points_.end() ? nullptr : &found->second;
}

}  // namespace lanewise::passes::sparse
