#include "passes/sparse/cell_loop.h"

#include <algorithm>
#include <functional>

namespace lanewise::passes::sparse {
namespace {

using namespace ir;
using Role = Sparsity::Role;

/// Whether an access has a loop's own indices. One that can take a single value has become a
/// constant.
bool has_indices_of(const Op& loop, const Access& access) {
  const ValueSpan indices = access.indices;
  const ArrayType& array = access.array->type.array();
  const Values& own = loop.regions[0]->arguments;
  if (indices.size() != own.size()) return false;
  for (std::size_t k = 0; k < own.size(); ++k) {
    const Axis& axis = array.axes[k];
    const bool is_only_value = axis.extent == 1 && indices[k]->constant_int() == axis.origin;
    if ((indices[k] != own[k] && !is_only_value) ||
        loop.operands[2 * k]->constant_int() != axis.origin ||
        loop.operands[(2 * k) + 1]->constant_int() != axis.origin + axis.extent) {
      return false;
    }
  }
  return true;
}

}  // namespace

const Op* find_domain_test(const Op& loop) {
  const auto is_test = [](const Op* op) {
    return op->code == Opcode::Load && has_role(op->operands[0], Role::Domain);
  };
  const std::vector<Op*>& ops = loop.regions[0]->ops;
  if (std::ranges::count_if(ops, is_test) != 1) return nullptr;
  const Op* test = *std::ranges::find_if(ops, is_test);
  return has_indices_of(loop, Access(*test)) ? test : nullptr;
}

CellLoop::CellLoop(Rewriter& r, Nodes& nodes, const Op& loop, const Op& test, bool deactivates)
    : b_(r.b), loop_(loop), test_(test), deactivates_(deactivates) {
  const Levels levels = sparsity_of(test.operands[0])->levels;
  const std::size_t first = pool_start(levels);
  Value* zero = b_.zero(DType::I32);
  body_ = b_.new_region();
  path_ = {levels, {}, zero, first};
  Value* was_active = b_.boolean(true);
  if (first != 0) {
    Pool pool = nodes.pool(levels[first - 1].node);
    Value* epoch = pool.end_epoch();
    path_.slot = add_axis(b_.integer(DType::I32, 1), pool.slot_end());
    const Builder::Inside inside(b_, body_);
    path_.cells = pool.cells_of(path_.slot);
    was_active = pool.is_taken_by(path_.slot, epoch);
  }
  for (const Level& level : levels.subspan(first)) {
    const bool needs_axis = level.cell_count() > 1 || box_.empty();
    path_.cells.push_back(needs_axis ? add_axis(zero, b_.integer(DType::I32, level.cell_count()))
                                     : zero);
  }
  const Builder::Inside inside(b_, body_);
  is_active_ = Expr(b_, was_active) & is_active_now(nodes);
  bind_indices(r);
}

Value* CellLoop::add_axis(Value* begin, Value* end) {
  box_.insert(box_.end(), {begin, end});
  return b_.add_argument(body_, DType::I32);
}

/// A loop that deactivates still visits the whole of each slot that it began with. Any other looks
/// from the root, since a launch that ended early may have left slots unswept.
Value* CellLoop::is_active_now(Nodes& nodes) const {
  const bool is_in_list = is_list(path_.levels);
  if (deactivates_ && !is_in_list) return nodes.find(path_).is_active;
  const Place above =
      nodes.find({path_.levels.first(is_in_list ? path_.levels.size() : path_.known), path_.cells,
                  b_.zero(DType::I32)});
  return equal(Expr(b_, above.slot), path_.slot) & above.is_active & nodes.find(path_).is_active;
}

void CellLoop::bind_indices(Rewriter& r) {
  const ArrayType& array = test_.operands[0]->type.array();
  const Values& old = loop_.regions[0]->arguments;
  indices_ = {b_.zeros_like(old)};
  std::vector<std::int64_t> reach(old.size(), 1);
  for (std::size_t k = 0; const Level& level : path_.levels) {
    indices_.push_back(indices_within(b_, level, path_.cells[k++], indices_.back()));
    std::ranges::transform(reach, level.extents, reach.begin(), std::multiplies());
  }
  for (std::size_t k = 0; k < old.size(); ++k) {
    const Expr index(b_, indices_.back()[k]);
    r.replace(old[k], index + array.axes[k].origin);
    // A list's last chunk may reach beyond its capacity.
    const std::int64_t extent = array.axes[k].extent;
    if (reach[k] > extent) is_active_ = (index < extent) & is_active_;
  }
}

bool CellLoop::is_own_cell(const Access& access) const { return has_indices_of(loop_, access); }

Path CellLoop::own_path(Levels levels) const {
  const Levels own = path_.levels;
  std::size_t alike = 0;
  while (alike < std::min(levels.size(), own.size()) &&
         levels.rbegin()[alike].extents == own.rbegin()[alike].extents) {
    ++alike;
  }
  const Values above =
      cells_of(b_, levels.first(levels.size() - alike), indices_[own.size() - alike]);
  Path path{levels, concat(above, ValueSpan(path_.cells).last(alike)), b_.zero(DType::I32)};
  const std::size_t shared = std::ranges::mismatch(levels, own).in1 - levels.begin();
  std::copy_n(path_.cells.begin(), shared, path.cells.begin());
  if (!deactivates_ && shared >= path_.known) {
    path.slot = path_.slot;
    path.known = shared;
  }
  return path;
}

}  // namespace lanewise::passes::sparse
