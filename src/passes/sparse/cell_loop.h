#pragma once

#include <vector>

#include "ir/rewriter.h"
#include "passes/sparse/nodes.h"

namespace lanewise::passes::sparse {

/// The load that makes a parallel loop one over a node's active cells, or null.
const ir::Op* find_domain_test(const ir::Op& loop);

/// What a parallel loop over a node's active cells becomes: one over the slots in use, and the
/// cells of each.
class CellLoop {
 public:
  /// Builds the box and the start of the body, and replaces the old loop's indices. `deactivates`
  /// says whether the function may.
  CellLoop(ir::Rewriter& r, Nodes& nodes, const ir::Op& loop, const ir::Op& test, bool deactivates);

  [[nodiscard]] const ir::Values& box() const { return box_; }
  [[nodiscard]] ir::Region* body() const { return body_; }
  [[nodiscard]] const ir::Op& test() const { return test_; }
  /// What stands for the result of the test.
  [[nodiscard]] ir::Value* is_active() const { return is_active_; }

  [[nodiscard]] bool is_own_cell(const ir::Access& access) const;
  /// The way to the loop's own cell in any array of its shape. What the two have in common, at the
  /// top of their trees and at the bottom, is not worked out again.
  [[nodiscard]] Path own_path(Levels levels) const;

 private:
  ir::Value* add_axis(ir::Value* begin, ir::Value* end);
  ir::Value* is_active_now(Nodes& nodes) const;
  void bind_indices(ir::Rewriter& r);

  ir::Builder& b_;
  const ir::Op& loop_;
  const ir::Op& test_;
  bool deactivates_;
  ir::Values box_;
  ir::Region* body_ = nullptr;
  Path path_{};
  std::vector<ir::Values> indices_;  ///< From zero, of the cell above each level and then the last.
  ir::Value* is_active_ = nullptr;
};

}  // namespace lanewise::passes::sparse
