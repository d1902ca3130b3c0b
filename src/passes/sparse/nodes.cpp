#include "passes/sparse/nodes.h"

#include <algorithm>
#include <array>

#include "support/compile_error.h"

namespace lanewise::passes::sparse {
namespace {

using namespace ir;
using Kind = Level::Kind;
using Role = Sparsity::Role;

/// The levels that lie below a sparse node; all of them, with `found` false, if it is not there.
struct Below {
  Below(Levels all, int node) {
    const auto is_it = [&](const Level& l) { return l.node == node && l.kind != Kind::Dense; };
    const auto position = std::ranges::find_if(all, is_it);
    found = position != all.end();
    levels = found ? Levels(position + 1, all.end()) : all;
  }

  Levels levels;
  bool found;
};

/// Of the entry for the cell that a path picks at one level.
Values entry_subscripts(const Path& path, std::size_t depth, Value* slot) {
  const std::size_t first = pool_start(path.levels.first(depth));
  return concat({slot}, ValueSpan(path.cells).subspan(first, depth + 1 - first));
}

/// Where a path's cell stands in the list that its level numbered `depth` is.
Expr list_position(Builder& b, const Path& path, std::size_t depth) {
  const std::int64_t chunk = path.levels[depth + 2].cell_count();
  return (Expr(b, path.cells[depth + 1]) * chunk) + path.cells[depth + 2];
}

void count(Builder& b, Value* begin, Value* end, const std::function<void(Value*)>& fill) {
  b.for_(begin, end, {}, b.region(std::array{Type(DType::I32)}, [&](ValueSpan counter) {
    fill(counter[0]);
    return Values{};
  }));
}

}  // namespace

void when(Builder& b, Value* condition, const std::function<void()>& fill) {
  Region* then = b.region(fill);
  b.if_(condition, then, b.new_region());
}

const Sparsity* sparsity_of(const Value* value) {
  if (!value->type.is_array()) return nullptr;
  const std::optional<Sparsity>& sparsity = value->type.array().sparsity;
  return sparsity ? &*sparsity : nullptr;
}

bool has_role(const Value* value, Role role) {
  const Sparsity* sparsity = sparsity_of(value);
  return sparsity != nullptr && sparsity->role == role;
}

std::size_t sparse_end(Levels levels) {
  while (!levels.empty() && levels.back().kind == Kind::Dense)
    levels = levels.first(levels.size() - 1);
  return levels.size();
}

bool is_list(Levels levels) { return std::ranges::count(levels, Kind::Dynamic, &Level::kind) != 0; }

std::size_t pool_start(Levels levels) {
  const auto last = std::ranges::find(levels.rbegin(), levels.rend(), Kind::Pointer, &Level::kind);
  return levels.rend() - last;
}

Values storage_subscripts(Levels levels, ValueSpan cells, Value* slot) {
  return concat({slot}, cells.subspan(pool_start(levels)));
}

Nodes::Nodes(Builder& builder, ValueSpan parameters, ValueSpan stored) : b_(builder) {
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const Sparsity* sparsity = sparsity_of(parameters[k]);
    if (sparsity == nullptr) continue;
    const Stored array{sparsity, stored[k]};
    const int node = sparsity->levels.back().node;
    if (sparsity->role == Role::Entries) entries_.emplace(node, array);
    if (sparsity->role == Role::Ledger) ledgers_.emplace(node, array);
    if (sparsity->role == Role::Frozen) frozen_.insert(node);
    if (sparsity->role <= Role::Entries) contents_.push_back(array);
  }
}

const Nodes::Stored& Nodes::of_node(const std::map<int, Stored>& table, int node) {
  const auto found = table.find(node);
  if (found != table.end()) return found->second;
  throw CompileError(CompileError::Kind::General, {},
                     "a func that is recursive, or too large to inline, cannot take an element of "
                     "a sparse field by reference; pass the field and the index");
}

Pool Nodes::pool(int node) const {
  const Stored& ledger = of_node(ledgers_, node);
  return {b_, ledger.array, ledger.sparsity->levels};
}

Place Nodes::find(const Path& path) {
  Place place{path.slot, b_.boolean(true)};
  for (std::size_t k = path.known; k < path.levels.size(); ++k) {
    const Level& level = path.levels[k];
    const bool ends_at_chunk = level.kind == Kind::Dynamic && k + 2 == path.levels.size();
    if (level.kind == Kind::Dense || ends_at_chunk) continue;
    Value* entries = of_node(entries_, level.node).array;
    const Expr entry(b_, b_.load(entries, entry_subscripts(path, k, place.slot)));
    if (level.kind == Kind::Pointer) place.slot = max(entry, 0);
    const Expr holds = level.kind == Kind::Dynamic ? list_position(b_, path, k) < entry : entry > 0;
    const bool is_chunk = k > 0 && path.levels[k - 1].kind == Kind::Dynamic;
    place.is_active = is_chunk ? holds & place.is_active : holds;
  }
  return place;
}

Place Nodes::find_for_write(const Path& path, Value* wanted,
                            const std::function<void()>& activate) {
  const Place first = find(path);
  if (first.is_active->constant()) return {first.slot, wanted};
  // Looking again, in place of using what the atomics gave, keeps a slot uniform across lanes.
  Region* slow = b_.region([&] {
    activate();
    const Place second = find(path);
    b_.yield({second.slot, second.is_active});
  });
  Region* fast = b_.region([&] { b_.yield({first.slot, first.is_active}); });
  Op* choice = b_.if_(~Expr(b_, first.is_active) & wanted, slow, fast);
  choice->attributes.rare = true;
  return {choice->results[0], Expr(b_, choice->results[1]) & wanted};
}

void Nodes::activate_from(const Path& path, std::size_t depth, Value* slot) {
  while (depth < path.levels.size() && path.levels[depth].kind == Kind::Dense) ++depth;
  if (depth == path.levels.size()) return;
  const Level& level = path.levels[depth];
  const bool is_frozen = frozen_.contains(level.node);
  if (level.kind == Kind::Dynamic) {
    if (!is_frozen) lengthen(path, depth, slot);
    return;
  }
  Value* entries = of_node(entries_, level.node).array;
  const Values subscripts = entry_subscripts(path, depth, slot);
  if (!is_frozen && level.kind == Kind::Bitmasked) {
    b_.store(entries, subscripts, b_.integer(entries->dtype(), 1));
  } else if (!is_frozen) {
    when(b_, Expr(b_, b_.load(entries, subscripts)) <= 0,
         [&] { pool(level.node).fill_entry(entries, subscripts, path.cells); });
  }
  const Expr entry(b_, b_.load(entries, subscripts));
  when(b_, entry > 0,
       [&] { activate_from(path, depth + 1, level.kind == Kind::Pointer ? entry : slot); });
}

/// A write beyond a list's end activates the cells on the way there too.
void Nodes::lengthen(const Path& path, std::size_t depth, Value* slot) {
  const Expr position = list_position(b_, path, depth);
  const Expr old(b_, b_.atomic(Opcode::Max, of_node(entries_, path.levels[depth].node).array,
                               entry_subscripts(path, depth, slot), position + 1));
  const Expr first = min(old, position).apply(Opcode::TruncDiv, path.levels.back().cell_count());
  count(b_, first, Expr(b_, path.cells[depth + 1]) + 1, [&](Value* chunk) {
    Path earlier = path;
    earlier.cells[depth + 1] = chunk;
    activate_from(earlier, depth + 1, slot);
  });
}

void Nodes::deactivate(const Path& path) {
  const std::size_t depth = path.levels.size() - 1;
  const Level& level = path.levels[depth];
  Path above = path;
  above.levels = path.levels.first(depth);
  Value* entries = of_node(entries_, level.node).array;
  const Values subscripts = entry_subscripts(path, depth, find(above).slot);
  when(b_, Expr(b_, b_.load(entries, subscripts)) > 0, [&] {
    b_.store(entries, subscripts, b_.zero(entries->dtype()));
    if (level.kind != Kind::Pointer) clear(level.node, subscripts);
  });
}

std::set<int> Nodes::pools_below(int node) const {
  std::set<int> pools;
  for (const auto& [number, ledger] : ledgers_) {
    if (Below(ledger.sparsity->levels, node).found) pools.insert(number);
  }
  return pools;
}

void Nodes::sweep(int node) {
  Pool slots = pool(node);
  const Values box{b_.integer(DType::I32, 1), slots.slot_end()};
  b_.parallel(box, b_.region(std::array{Type(DType::I32)}, [&](ValueSpan index) {
    const Expr slot(b_, index[0]);
    const Place place = find({slots.levels(), slots.cells_of(slot), b_.zero(DType::I32)});
    when(b_, unequal(slot, place.slot) & slots.is_taken(slot), [&] {
      clear(node, {slot});
      slots.give_back(slot);
    });
    return Values{};
  }));
}

void Nodes::clear(int node, const Values& outer) {
  for (const Stored& stored : contents_) {
    const Below below(stored.sparsity->levels, node);
    if (below.found && pool_start(below.levels) == 0) clear_array(stored.array, outer);
  }
}

void Nodes::clear_array(Value* array, const Values& outer) {
  const ArrayType& type = array->type.array();
  if (std::ssize(outer) == type.rank()) {
    const Values zeros(type.element.size(), b_.zero(type.dtype));
    b_.store(array, outer, b_.make(type.element, zeros));
    return;
  }
  count(b_, b_.zero(DType::I32), b_.integer(DType::I32, type.axes[outer.size()].extent),
        [&](Value* cell) { clear_array(array, concat(outer, {&cell, 1})); });
}

}  // namespace lanewise::passes::sparse
