// Code that works on sparse nodes, in terms of the ordinary arrays that store them.
//
// Three invariants keep reads free of branches and activation free of fences:
//   - Slot 0 of a pool is never written, so a lookup goes on through an inactive pointer and finds
//     zeros.
//   - Everything below an inactive cell is zero, and so is a free slot. A slot is ready the moment
//     that an entry names it, and only the last sparse level has to be tested.
//   - Deactivation only cuts a slot loose. A sweep frees it once no loop is running, so a thread
//     that still holds the slot cannot write into another cell.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "ir/expr.h"
#include "passes/sparse/digits.h"
#include "passes/sparse/pool.h"

namespace lanewise::passes::sparse {

/// One cell, and how far the way down to it is known.
struct Path {
  Levels levels;
  ir::Values cells;       ///< One for each level.
  ir::Value* slot;        ///< Which holds the level numbered `known`.
  std::size_t known = 0;  ///< This many levels are active.
};

struct Place {
  ir::Value* slot;
  ir::Value* is_active;
};

/// Null unless it is a sparse array.
const ir::Sparsity* sparsity_of(const ir::Value* value);
bool has_role(const ir::Value* value, ir::Sparsity::Role role);

/// The number of the first level below the last pointer.
std::size_t pool_start(Levels levels);
/// The number of the first level below the last sparse one.
std::size_t sparse_end(Levels levels);
bool is_list(Levels levels);

/// The subscripts of a cell's element in an array's storage.
ir::Values storage_subscripts(Levels levels, ir::ValueSpan cells, ir::Value* slot);

/// Finds, activates and deactivates cells of the nodes that a function has parameters for.
class Nodes {
 public:
  /// `stored` has the new parameter for each of the old `parameters`.
  Nodes(ir::Builder& builder, ir::ValueSpan parameters, ir::ValueSpan stored);

  /// Of the pointer node with this number.
  [[nodiscard]] Pool pool(int node) const;

  Place find(const Path& path);
  /// Activates each level that is not active yet, from the top, as far as a frozen one lets it.
  void activate_all(const Path& path) { activate_from(path, path.known, path.slot); }
  /// Finds a cell, after running `activate` if it is `wanted` and inactive. It is then inactive
  /// only if it is not wanted, a node is frozen, or another thread has deactivated it.
  Place find_for_write(const Path& path, ir::Value* wanted, const std::function<void()>& activate);
  /// Deactivates the cell and all below it. `sweep` must follow, for each of `pools_below`.
  void deactivate(const Path& path);
  [[nodiscard]] std::set<int> pools_below(int node) const;
  /// A parallel loop that frees the slots of a pool that no cell leads to.
  void sweep(int node);

 private:
  struct Stored {
    const ir::Sparsity* sparsity;
    ir::Value* array;
  };

  static const Stored& of_node(const std::map<int, Stored>& table, int node);
  void activate_from(const Path& path, std::size_t depth, ir::Value* slot);
  void lengthen(const Path& path, std::size_t depth, ir::Value* slot);
  /// Zeroes what one cell holds in its own pool. `outer` starts each array's subscripts.
  void clear(int node, const ir::Values& outer);
  void clear_array(ir::Value* array, const ir::Values& outer);

  ir::Builder& b_;
  std::map<int, Stored> entries_;
  std::map<int, Stored> ledgers_;
  std::vector<Stored> contents_;  ///< Fields and entries.
  std::set<int> frozen_;
};

/// `if (condition) fill()`
void when(ir::Builder& b, ir::Value* condition, const std::function<void()>& fill);

}  // namespace lanewise::passes::sparse
