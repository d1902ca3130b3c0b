// A transfer between particles and a grid reaches 27 neighbouring cells, which lie in at most 8
// blocks. If two cells of a row are no more than a block's length apart, any cell between them
// shares the block of one or the other. So only the corners are looked up, or activated.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "passes/sparse/nodes.h"

namespace lanewise::passes::sparse {

/// Accesses with the same key, and the same indices, reach the same cell of the last sparse node.
std::vector<std::int64_t> block_key(const ir::Op& access);

/// Reads, or else writes, of one node, whose indices differ only by constants.
class Stencil {
 public:
  using Offsets = std::vector<std::int64_t>;
  /// Finds or activates a cell.
  using LookUp = std::function<Place(const Offsets&)>;

  Stencil(const ir::Op& first, ir::Values bases);

  /// What each axis's offset is added to, in the old function. Null stands for zero.
  [[nodiscard]] const ir::Values& bases() const { return bases_; }
  void add(const Offsets& point) { places_.try_emplace(point); }
  /// `distances` are the point's indices, from zero, along the axes from `first_axis`; the others
  /// do not count. The place is right only if the point is in bounds.
  Place place_of(const Offsets& point, std::span<const ir::Expr> distances, const LookUp& look_up,
                 std::size_t first_axis = 0);

 private:
  /// The lowest and highest offsets of the points that differ from this one along one axis alone.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> row_of(Offsets point, std::size_t axis) const;

  ir::Values bases_;
  std::vector<std::int64_t> block_;  ///< The cells along each axis that are active together.
  std::map<Offsets, std::optional<Place>> places_;
};

/// The stencils among a region's own ops. Each ends before anything that could tell its cells are
/// looked up or activated early.
class Stencils {
 public:
  struct Point {
    Stencil* stencil;
    Stencil::Offsets offsets;
  };

  explicit Stencils(const ir::Region& region);

  /// Null unless the access is part of a stencil.
  [[nodiscard]] const Point* find(const ir::Op& op) const;

 private:
  std::list<Stencil> stencils_;
  std::unordered_map<const ir::Op*, Point> points_;
};

/// Whether `op`, or one inside it, asks about or changes what is active other than by using fields.
bool minds_activity(const ir::Op& op, const ir::Op* ignored = nullptr);

}  // namespace lanewise::passes::sparse
