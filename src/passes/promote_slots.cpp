#include "passes/promote_slots.h"

#include <optional>
#include <set>
#include <unordered_map>

#include "ir/rewriter.h"

namespace lanewise::passes {
namespace {

using namespace ir;

/// One component of one slot: the slot's id, then the component's number.
using Cell = std::pair<std::uint32_t, int>;

std::optional<Cell> cell_of(const Op& op) {
  if (!is_access(op.code) || synchronizes(op.code)) return std::nullopt;
  const Access access(op);
  const Shape shape = access.array->type.shape();
  if (!access.indices.empty() || std::ssize(access.path) != shape.rank) return std::nullopt;
  std::int64_t component = 0;
  for (int axis = 0; axis < shape.rank; ++axis) {
    const std::int64_t index = access.path[axis]->constant_int().value_or(-1);
    if (index < 0 || index >= shape.extent(axis)) return std::nullopt;
    component = (component * shape.extent(axis)) + index;
  }
  return Cell{access.array->id, static_cast<int>(component)};
}

bool can_carry_assignments(const Region& region) {
  const Op& op = *region.parent;
  return op.code != Opcode::Parallel && !(op.code == Opcode::While && &region == op.regions[0]);
}

class Promoter : public Rewriter {
 public:
  Promoter(const Function& source, Builder& builder)
      : Rewriter(source, builder),
        is_promoted_(source.value_count()),
        current_(source.value_count()) {
    walk(source.body(), [&](const Op& op) { survey(op); });
  }

 private:
  void survey(const Op& op) {
    if (op.code == Opcode::Slot) is_promoted_[op.result()->id] = true;
    const std::optional<Cell> cell = cell_of(op);
    if (!cell) {
      for (const Value* operand : op.operands) is_promoted_[operand->id] = false;
      return;
    }
    if (op.code == Opcode::Load || !is_promoted_[cell->first]) return;
    for (const Region* region = op.parent; region != op.operands[0]->region;
         region = region->parent->parent) {
      if (!can_carry_assignments(*region)) is_promoted_[cell->first] = false;
      assigned_[region->parent].insert(*cell);
    }
  }

  Value*& current(Cell cell) { return current_[cell.first][cell.second]; }

  Values current(const std::vector<Cell>& cells) {
    Values values;
    for (const Cell& cell : cells) values.push_back(current(cell));
    return values;
  }

  /// Takes the last values, one for each cell.
  void set_current(const std::vector<Cell>& cells, ValueSpan values) {
    for (std::size_t k = 0; Value* value : values.last(cells.size())) assign(cells[k++], value);
  }

  void assign(Cell cell, Value* value) {
    current(cell) = value;
    if (value->name.empty()) value->name = slots_[cell.first]->name;
  }

  void rewrite(const Op& op) override {
    if (op.code == Opcode::Slot && is_promoted_[op.result()->id]) {
      const Value* slot = slots_[op.result()->id] = op.result();
      current_[slot->id].assign(slot->type.shape().size(), b.zero(slot->dtype()));
    } else if (const std::optional<Cell> cell = cell_of(op); cell && is_promoted_[cell->first]) {
      Value* old = current(*cell);
      if (op.code != Opcode::Store) replace(op.result(), old);
      if (op.code == Opcode::Load) return;
      Value* value = map(op.operands.back());
      assign(*cell,
             op.code == Opcode::Store ? value : b.apply(op.attributes.combiner, {old, value}));
    } else if (assigned_.contains(&op)) {
      thread_through(op);
    } else {
      copy(op);
    }
  }

  /// Adds a result to an `if`, or a carried value to a loop, for each cell that it assigns.
  void thread_through(const Op& op) {
    std::vector<Cell> cells;
    for (const Cell& cell : assigned_[&op]) {
      if (is_promoted_[cell.first]) cells.push_back(cell);
    }
    const bool is_loop = op.code != Opcode::If;
    const Values before = current(cells);
    std::vector<Region*> regions;
    for (const Region* old : op.regions) {
      const Values models = is_loop ? concat(old->arguments, before) : Values{};
      regions.push_back(b.region(types_of(models), [&](ValueSpan arguments) {
        replace(old->arguments, arguments);
        set_current(cells, is_loop ? arguments : before);
        const Values yields = splice(*old);
        return can_carry_assignments(*old) ? concat(yields, current(cells)) : yields;
      }));
    }
    const Op* fresh = b.create(op.code, concat(map(op.operands), is_loop ? before : Values{}),
                               types_of(concat(op.results, before)), op.attributes, regions);
    replace(op.results, fresh->results);
    set_current(cells, fresh->results);
  }

  std::vector<bool> is_promoted_;
  std::vector<Values> current_;
  std::unordered_map<std::uint32_t, const Value*> slots_;
  /// The cells of outer slots that each control op may assign.
  std::unordered_map<const Op*, std::set<Cell>> assigned_;
};

}  // namespace

void promote_slots(Function& function) {
  if (contains(function.body(), Opcode::Slot)) rewrite_with<Promoter>(function);
}

}  // namespace lanewise::passes
