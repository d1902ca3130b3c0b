#include "passes/loops/swap_sites.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "ir/arrays.h"
#include "ir/search.h"
#include "passes/loops/subscripts.h"

namespace lanewise::passes {
namespace {

using namespace ir;
using Ops = std::vector<const Op*>;

/// With a wider border, copying it may cost more than copying the box did.
constexpr std::int64_t kMaxBorder = 16;

/// The op of `region` that is or holds `op`; null if there is none.
const Op* ancestor_in(const Region& region, const Op& op) {
  const Op* outer = &op;
  while (outer != nullptr && outer->parent != &region) outer = outer->parent->parent;
  return outer;
}

bool is_extent_of(const Value* value, const Value* array, int axis) {
  const Op* extent = value->defined_by(Opcode::Extent);
  if (extent != nullptr && extent->operands[0] == array)
    return extent->attributes.immediate == axis;
  return value == given_extent(array, axis) ||
         value->constant_int() == array->type.array().axes[axis].extent;
}

/// A value as `base + offset`, ignoring clamps at constants. It serves only to judge a gain.
std::pair<const Value*, std::int64_t> roughly(const Value* value) {
  const Op* op = value->def;
  if (const auto known = value->constant_int()) return {nullptr, *known};
  if (op == nullptr || (op->code != Opcode::Add && op->code != Opcode::Max)) return {value, 0};
  const auto constant = op->operands[1]->constant_int();
  if (!constant || *constant < -kMaxBorder || *constant > kMaxBorder) return {value, 0};
  const auto [base, offset] = roughly(op->operands[0]);
  return {base, op->code == Opcode::Add ? offset + *constant : offset};
}

bool has_thin_border(const Value* array, const Value* buffer) {
  for (int axis = 0; axis < buffer->type.array().rank(); ++axis) {
    const auto [base, offset] = roughly(given_extent(buffer, axis));
    const Value* whole = given_extent(array, axis);
    if (whole == nullptr && base != nullptr && is_extent_of(base, array, axis)) continue;
    if (whole == nullptr && array->type.array().axes[axis].extent == kDynamic) return false;
    const auto [own_base, own_offset] =
        whole != nullptr ? roughly(whole)
                         : decltype(roughly(whole)){nullptr, array->type.array().axes[axis].extent};
    if (base != own_base || own_offset - kMaxBorder > offset) return false;
  }
  return true;
}

class SiteFinder {
 public:
  SiteFinder(const Function& function, const Dependences& dependences)
      : dependences_(dependences), uses_(count_uses(function)) {
    walk(function.body(), [&](const Op& op) {
      for (const Value* operand : op.operands) {
        if (operand->type.is_array()) users_[operand].push_back(&op);
      }
    });
    walk(function.body(), [&](const Op& op) {
      if (std::optional<SwapSite> site = find_at(op)) add(*site);
    });
  }

  std::vector<SwapSite> sites;

 private:
  void add(SwapSite& site) {
    const auto clashes = [&](const SwapSite& other) {
      return other.array == site.array || other.buffer == site.array ||
             other.array == site.buffer || other.buffer == site.buffer;
    };
    if (std::ranges::any_of(sites, clashes)) return;
    for (const Op* outer = site.sweep->parent->parent; outer != nullptr;
         outer = outer->parent->parent) {
      if (outer->code == Opcode::If) continue;
      if (is_defined_inside(*site.array, *outer) || !has_one_name(site.array, *outer)) break;
      site.steps = outer;
    }
    const auto is_ready = [&](const Value* shift) {
      return shift == nullptr || !is_defined_inside(*shift, *site.sweep->parent->parent);
    };
    if (site.steps != nullptr && std::ranges::all_of(site.shifts, is_ready)) sites.push_back(site);
  }

  /// Whether `loop` reaches the array's memory only by loading from it and storing to it.
  [[nodiscard]] bool has_one_name(const Value* array, const Op& loop) const {
    const auto is_hidden = [&](const Value* value) {
      return value->type.is_array() && dependences_.may_overlap(value, array);
    };
    const auto hides_it = [&](const Op& op) {
      const auto yields_it = [&](const Region* region) {
        return std::ranges::any_of(region->yields, is_hidden);
      };
      const bool is_direct =
          (is_access(op.code) || op.code == Opcode::Extent) && op.operands[0] == array;
      return std::ranges::any_of(op.regions, yields_it) ||
             (!is_direct && std::ranges::any_of(op.operands, is_hidden));
    };
    return !hides_it(loop) && !any_op_inside(loop, hides_it);
  }

  /// `op` may be a store that copies.
  std::optional<SwapSite> find_at(const Op& op) {
    const Op* loop = op.parent->parent;
    if (op.code != Opcode::Store || !is_plain_access(op) || loop == nullptr ||
        !is_free_box(*loop) || enclosing(*loop, Opcode::Parallel) != nullptr) {
      return std::nullopt;
    }
    const Op* load = Access(op).value->defined_by(Opcode::Load);
    if (load == nullptr || load->parent != op.parent || !is_plain_access(*load))
      return std::nullopt;
    const Value* from = load->operands[0];
    const Value* to = op.operands[0];
    if (from == to || !is_at_point(*load, *loop)) return std::nullopt;
    if (SwapSite site{.array = to, .buffer = from, .copy = &op}; fits(site) && copies_back(site))
      return site;
    if (SwapSite site{.array = from, .buffer = to, .copy = &op}; fits(site) && keeps_old(site))
      return site;
    return std::nullopt;
  }

  [[nodiscard]] bool fits(const SwapSite& site) const {
    const Value* buffer = site.buffer;
    const bool is_whole =
        is_parameter(site.array) || site.array->defined_by(Opcode::Alloc) != nullptr;
    if (!is_whole || buffer->defined_by(Opcode::Alloc) == nullptr ||
        buffer->region != site.copy->parent->parent->parent) {
      return false;
    }
    const Ops& users = users_.at(buffer);
    return std::ssize(users) == uses_[buffer->id] &&
           std::ranges::all_of(users, [](const Op* op) { return is_access(op->code); });
  }

  /// The accesses of an array in a loop, in order.
  [[nodiscard]] Ops users_in(const Value* array, const Op& loop) const {
    Ops inside = users_.at(array);
    std::erase_if(inside, [&](const Op* op) { return ancestor_in(*loop.parent, *op) != &loop; });
    return inside;
  }

  /// Notes the shifts, if the store writes a box in every iteration.
  static bool writes_box(const Op& store, SwapSite& site) {
    site.sweep = store.parent->parent;
    if (!is_plain_access(store) || !is_free_box(*site.sweep)) return false;
    const Values& point = site.sweep->regions[0]->arguments;
    const ValueSpan indices = Access(store).indices;
    if (indices.size() != point.size()) return false;
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
      const auto shift = shift_of(indices[axis], point[axis], *site.sweep);
      if (!shift) return false;
      site.shifts.push_back(*shift);
    }
    return true;
  }

  /// The buffer is used only over the sweep's box, and not after the sweep.
  bool copies_back(SwapSite& site) const {
    if (!writes_box(*site.copy, site) || !has_thin_border(site.array, site.buffer)) return false;
    const Ops own = users_in(site.array, *site.sweep);
    const auto is_load = [](const Op* op) { return op->code == Opcode::Load; };
    const auto is_over_box = [&](const Op* op) {
      const Op* loop = ancestor_in(*site.sweep->parent, *op);
      return is_plain_access(*op) && is_free_box(*loop) && is_at_point(*op, *loop) &&
             loop->operands == site.sweep->operands && (loop != site.sweep || is_load(op));
    };
    const Ops& users = users_.at(site.buffer);
    return own.front() == site.copy && std::all_of(own.begin() + 1, own.end(), is_load) &&
           ancestor_in(*site.sweep->parent, *users.back()) == site.sweep &&
           std::ranges::all_of(users, is_over_box);
  }

  /// The buffer has the array's shape and is only read, and the array's next write is of a box.
  bool keeps_old(SwapSite& site) const {
    const Op& loop = *site.copy->parent->parent;
    const auto writes = [](const Op* op) { return effect_of(op->code) != Effect::Reads; };
    const Ops& readers = users_.at(site.buffer);
    if (!is_at_point(*site.copy, loop) || readers.front() != site.copy ||
        std::any_of(readers.begin() + 1, readers.end(), writes)) {
      return false;
    }
    for (int axis = 0; axis < site.buffer->type.array().rank(); ++axis) {
      if (!is_extent_of(given_extent(site.buffer, axis), site.array, axis)) return false;
    }
    const Ops& users = users_.at(site.array);
    const auto first = std::ranges::find(users, users_in(site.array, loop).front());
    const auto write = std::find_if(first, users.end(), writes);
    if (write == users.end() || (*write)->code != Opcode::Store) return false;
    const Op* sweep = (*write)->parent->parent;
    return sweep != nullptr && sweep != &loop && sweep->parent == loop.parent &&
           writes_box(**write, site) && users_in(site.array, *sweep).back() == *write;
  }

  const Dependences& dependences_;
  std::vector<int> uses_;
  std::unordered_map<const Value*, Ops> users_;  ///< In order.
};

}  // namespace

std::vector<SwapSite> find_swap_sites(const Function& function, const Dependences& dependences) {
  return SiteFinder(function, dependences).sites;
}

}  // namespace lanewise::passes
