// Two ways to follow a tree of recipes down to memory: building the code for one element, and
// listing what that code would read.
#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "frontend/numpy/state.h"

namespace lanewise::frontend::numpy {

/// The indices in its storage of one of a view's elements.
Ints storage_indices(State& state, const View& view, const Ints& indices);
/// The operands of an access to that element in memory.
ir::Values subscripts_of(State& state, const View& view, const Ints& indices);

/// Builds each element of each recipe once.
class Evaluation {
 public:
  explicit Evaluation(State& state) : state_(state) {}

  ir::Value* element(const Operand& operand, const Ints& indices);
  ir::Value* element(const View& view, const Ints& indices);

 private:
  ir::Value* compute(const Storage& storage, const Ints& indices);

  State& state_;
  std::map<std::pair<const Storage*, Ints>, ir::Value*> known_;
};

/// What computing `source` at every index of a box would touch.
struct Survey {
  struct Visit {
    Operand* operand;  ///< Null for the source of a gather, whose indices are unknown.
    std::shared_ptr<Storage> storage;
    Ints indices;      ///< In the storage, in terms of `Survey::indices`.
    bool is_repeated;  ///< Several indices of the box lead to the same element.
  };

  /// Build this in a scratch region. It notes where the operands are, so that they can be replaced.
  Survey(State& state, Operand& source, const Ints& shape);

  Ints indices;
  std::vector<Visit> visits;  ///< Each before those that it needs.
  std::set<Int> moves;        ///< Those that only the run can tell.

 private:
  void visit(State& state, Operand& operand, const Ints& at);

  std::set<std::pair<const Storage*, Ints>> expanded_;
};

/// Stand-ins for the indices of a box, which proofs know the ranges of.
Ints placeholders(State& state, const Ints& shape);

}  // namespace lanewise::frontend::numpy
