#include "passes/sparse/lower_sparse.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "ir/rewriter.h"
#include "passes/sparse/activators.h"
#include "passes/sparse/cell_loop.h"
#include "passes/sparse/nodes.h"
#include "passes/sparse/stencils.h"

namespace lanewise::passes {
namespace {

using namespace ir;
using namespace sparse;
using Role = Sparsity::Role;
using Ops = std::span<Op* const>;

/// The number of the component that an access selects, if that is constant and in range.
std::optional<int> component_of(const Access& access) {
  int component = 0;
  for (int axis = 0; const Value* index : access.path) {
    const std::int64_t known = index->constant_int().value_or(-1);
    const int extent = access.array->type.shape().extent(axis++);
    if (known < 0 || known >= extent) return std::nullopt;
    component = (component * extent) + static_cast<int>(known);
  }
  return access.path.empty() ? std::nullopt : std::optional(component);
}

/// The components of an element are read or updated in turn. Gives how many of `ops` do so, or
/// else 1.
std::size_t count_like_accesses(Ops ops) {
  const Op& first = *ops.front();
  const bool reads_field = first.code == Opcode::Load && has_role(first.operands[0], Role::Field);
  const bool updates = first.code == Opcode::Atomic && sparsity_of(first.operands[0]) != nullptr;
  if (!reads_field && !updates) return 1;
  const auto is_like = [&](const Op* op) {
    return op->code == first.code && op->site == first.site && op->attributes == first.attributes &&
           op->operands[0] == first.operands[0] &&
           std::ranges::equal(Access(*op).indices, Access(first).indices);
  };
  return std::ranges::find_if_not(ops, is_like) - ops.begin();
}

class SparseLowering : public Rewriter {
 public:
  SparseLowering(Module& module, const Function& source, Builder& builder, ValueSpan stored)
      : Rewriter(source, builder),
        nodes_(builder, source.parameters(), stored),
        activators_(module, builder, source.parameters(), stored),
        uses_(count_uses(source)),
        is_callee_(&source != &module.entry()),
        deactivates_(std::ranges::any_of(
            source.parameters(), [](const Value* p) { return has_role(p, Role::Eraser); })) {
    replace(source.parameters(), stored);
  }

  Values splice(const Region& region) override {
    const std::size_t outer = activation_order_.size();
    const bool is_host = !is_callee_ && (region.parent == nullptr ||
                                         (deactivates_ && contains(region, Opcode::Parallel)));
    const Stencils stencils(region);
    for (Ops rest = region.ops; !rest.empty();) {
      const Ops run = rest.first(count_like_accesses(rest));
      run_ = run;
      point_ = deactivates_ ? nullptr : stencils.find(*run.front());
      visit(*run.front());
      if (is_host) sweep(run.front()->site);
      rest = rest.subspan(run.size());
    }
    for (; activation_order_.size() > outer; activation_order_.pop_back()) {
      activated_.erase(activation_order_.back());
    }
    return map(region.yields);
  }

 private:
  /// The way to the cell that an access names.
  struct Location {
    Path path;
    Value* is_inside;
    std::vector<Expr> distances;  ///< From each axis's origin. The loop's own cell has none.
    Values report;                ///< For a guard.
  };

  /// A `block_key` and indices.
  using Cell = std::pair<std::vector<std::int64_t>, Values>;

  void rewrite(const Op& op) override {
    if (op.code == Opcode::Parallel) {
      const Op* test = find_domain_test(op);
      const Activation outer = std::exchange(activation_, choose_activation(op, test));
      test != nullptr ? rewrite_loop(op, *test) : void(copy(op));
      activation_ = outer;
      return;
    }
    if (loop_ != nullptr && &op == &loop_->test()) return replace(op.result(), loop_->is_active());
    for (const Value* operand : op.operands) {
      if (!has_role(operand, Role::Eraser)) continue;
      unswept_.merge(nodes_.pools_below(sparsity_of(operand)->levels.back().node));
    }
    if (is_access(op.code) && sparsity_of(op.operands[0]) != nullptr) return rewrite_access(op);
    copy(op);
  }

  void sweep(Site site) {
    b.site = site;
    b.bounds = Bounds::Unchecked;
    for (const int node : std::exchange(unswept_, {})) nodes_.sweep(node);
  }

  void rewrite_loop(const Op& op, const Op& test) {
    b.bounds = Bounds::Unchecked;
    const CellLoop loop(*this, nodes_, op, test, deactivates_);
    {
      const Builder::Inside inside(b, loop.body());
      const CellLoop* outer = std::exchange(loop_, &loop);
      splice(*op.regions[0]);
      loop_ = outer;
    }
    b.site = op.site;
    b.parallel(loop.box(), loop.body(), op.attributes);
  }

  // ---- Accesses

  /// Of these new indices in the array of `op`.
  Location locate(const Op& op, ValueSpan indices) {
    const ArrayType& array = op.operands[0]->type.array();
    const Bounds bounds = op.attributes.bounds;
    Expr is_inside(b, b.boolean(true));
    std::vector<Expr> distances;
    Values report;
    for (int k = 0; k < array.rank(); ++k) {
      const Axis& axis = array.axes[k];
      const DType given = indices[k]->dtype();
      const bool is_narrow = (bit_width(given) < 32 || given == DType::I32) &&
                             std::max(axis.extent, std::abs(axis.origin)) < kHugeSpan;
      Expr index = Expr(b, indices[k]).cast(is_narrow ? DType::I32 : DType::I64);
      if (bounds == Bounds::Clamp) {
        index = max(min(index, axis.origin + axis.extent - 1), axis.origin);
      }
      distances.push_back(index - axis.origin);
      if (bounds == Bounds::Unchecked) continue;
      is_inside = is_inside & (distances.back().cast(unsigned_of(index->dtype())) < axis.extent);
      report.insert(report.end(), {index, index.like(axis.origin), index.like(axis.extent)});
    }
    const Levels levels = sparsity_of(op.operands[0])->levels;
    const Values cells = cells_of(b, levels, {distances.begin(), distances.end()});
    return {{levels, cells, b.zero(DType::I32)}, is_inside, distances, report};
  }

  /// Guards the indices as `lower_indices` would.
  Location locate(const Op& op) {
    const Access access(op);
    if (loop_ != nullptr && loop_->is_own_cell(access)) {
      return {loop_->own_path(sparsity_of(access.array)->levels), b.boolean(true), {}, {}};
    }
    Location location = locate(op, map(access.indices));
    if (!location.report.empty()) {
      b.create(Opcode::Guard, concat({location.is_inside}, location.report), {},
               {.bounds = op.attributes.bounds == Bounds::Raise ? Bounds::Raise : Bounds::Guard});
    }
    return location;
  }

  /// For a write, it activates the cell too.
  Place look_up(const Op& op, const Location& location) {
    const Path& path = location.path;
    if (Access(op).value == nullptr) return nodes_.find(path);
    return nodes_.find_for_write(path, location.is_inside, [&] {
      if (activation_ == Activation::Inline) return nodes_.activate_all(path);
      activators_.call(path, activation_ == Activation::ByCallInAnyOrder);
    });
  }

  /// As `look_up`, but a cell in the middle of a stencil takes the place of one of its corners.
  Place find_block(const Op& op, const Location& location) {
    if (point_ == nullptr || location.distances.empty()) return look_up(op, location);
    const auto look_up_point = [&](const Stencil::Offsets& offsets) {
      if (offsets == point_->offsets) return look_up(op, location);
      Values indices;
      for (std::size_t k = 0; const Value* base : point_->stencil->bases()) {
        indices.push_back(Expr(b, base != nullptr ? map(base) : b.zero(DType::I32)) + offsets[k++]);
      }
      return look_up(op, locate(op, indices));
    };
    const Place place =
        point_->stencil->place_of(point_->offsets, location.distances, look_up_point);
    return {place.slot, Expr(b, place.is_active) & location.is_inside};
  }

  /// The fields and components of one cell are often written in turn, and only the first activates.
  Place activate(const Op& op, const Location& location) {
    if (deactivates_ || sparse_end(location.path.levels) == 0) return look_up(op, location);
    const ValueSpan indices = Access(op).indices;
    const Cell cell{block_key(op), {indices.begin(), indices.end()}};
    if (const auto known = activated_.find(cell); known != activated_.end()) return known->second;
    activation_order_.push_back(cell);
    return activated_[cell] = find_block(op, location);
  }

  void rewrite_access(const Op& op) {
    const Access access(op);
    const Role role = sparsity_of(access.array)->role;
    if (role == Role::Frozen) return;
    b.bounds = Bounds::Unchecked;
    const Location location = locate(op);
    const Path& path = location.path;
    const Expr is_inside(b, location.is_inside);
    const bool only_reads = access.value == nullptr;
    if (role == Role::Eraser) return when(b, is_inside, [&] { nodes_.deactivate(path); });
    const Place place = only_reads ? find_block(op, location) : activate(op, location);
    if (role == Role::Activity || role == Role::Domain) {
      if (only_reads) replace(op.result(), is_inside & place.is_active);
      return;
    }

    const Values element = storage_subscripts(path.levels, path.cells, place.slot);
    if (only_reads) return read_run(element, is_inside);
    Values old;
    Region* then = b.region([&] {
      for (const Op* write : run_) {
        transfer(*write, element);
        if (!write->results.empty() && uses_[write->result()->id] != 0)
          old.push_back(write->result());
      }
      b.yield(map(old));
    });
    Region* otherwise = b.region([&] { b.yield(b.zeros_like(old)); });
    replace(old, b.if_(place.is_active, then, otherwise)->results);
  }

  /// Lanes gather a whole element faster than half of its components.
  void read_run(const Values& element, Value* is_inside) {
    Value* array = map(run_.front()->operands[0]);
    const auto is_component = [](const Op* op) { return component_of(Access(*op)).has_value(); };
    const bool is_whole = run_.size() > 1 && 2 * std::ssize(run_) >= array->type.shape().size() &&
                          std::ranges::all_of(run_, is_component);
    Value* whole = is_whole ? b.load(array, element) : nullptr;
    for (const Op* load : run_) {
      Value* value = is_whole ? b.extract(whole, component_of(Access(*load)).value_or(0))
                              : transfer(*load, element)[0];
      replace(load->result(), zero_unless(is_inside, value));
    }
  }

  /// Does an access to the storage.
  Values transfer(const Op& op, const Values& element) {
    const Access access(op);
    const Values rest = map(ValueSpan(op.operands).subspan(1 + access.indices.size()));
    Op* stored = copy(op, concat(concat({map(access.array)}, element), rest));
    if (access.path.empty() || component_of(access)) stored->attributes.bounds = Bounds::Unchecked;
    return stored->results;
  }

  Value* zero_unless(Value* condition, Value* value) {
    if (condition->constant()) return value;
    Values parts = b.components(value);
    for (Value*& part : parts) part = b.select(condition, part, b.zero(part->type));
    return b.make(value->type.shape(), std::move(parts));
  }

  Nodes nodes_;
  Activators activators_;
  std::vector<int> uses_;
  bool is_callee_;
  /// If it does, nothing that was found active is trusted to stay so.
  bool deactivates_;
  Activation activation_ = Activation::ByCall;
  Ops run_;  ///< The op being rewritten, and any accesses that go with it.
  const Stencils::Point* point_ = nullptr;  ///< Of the op being rewritten.
  const CellLoop* loop_ = nullptr;          ///< The one that is being rewritten.
  std::map<Cell, Place> activated_;
  std::vector<Cell> activation_order_;
  std::set<int> unswept_;
};

void lower_function(Module& module, Function& function) {
  Function result(function.name);
  Builder builder(result);
  for (const Value* old : function.parameters()) {
    const Type type = sparsity_of(old) != nullptr ? Type(old->type.array().storage()) : old->type;
    builder.add_argument(&result.body(), type, old->name);
  }
  SparseLowering pass(module, function, builder, result.parameters());
  builder.yield(pass.splice(function.body()));
  function = std::move(result);
}

}  // namespace

bool has_sparse_arrays(const Function& function) {
  return std::ranges::any_of(function.parameters(),
                             [](const Value* value) { return sparsity_of(value) != nullptr; });
}

void lower_sparse(Module& module) {
  const std::int64_t count = std::ssize(module.functions);  // Activators follow these.
  for (std::int64_t number = 0; number < count; ++number) {
    if (has_sparse_arrays(module[number])) lower_function(module, module[number]);
  }
}

}  // namespace lanewise::passes
