#pragma once

#include <cstdint>
#include <map>

#include "passes/sparse/nodes.h"

namespace lanewise::passes::sparse {

enum class Activation : std::uint8_t { Inline, ByCall, ByCallInAnyOrder };

/// For the writes in a parallel loop. `domain_test` is from `find_domain_test`.
Activation choose_activation(const ir::Op& loop, const ir::Op* domain_test);

/// Functions that activate a cell, made as they are needed. Activating takes much code and little
/// of the time, so a loop that writes many cells calls these. Its lanes take turns at the call.
class Activators {
 public:
  /// The arguments after `module` are those of the caller's `Nodes`.
  Activators(ir::Module& module, ir::Builder& builder, ir::ValueSpan parameters,
             ir::ValueSpan stored)
      : module_(module), b_(builder), parameters_(parameters), stored_(stored) {}

  /// Does the work of `Nodes::activate_all`. `in_any_order` says that nothing in the loop can tell
  /// when a cell becomes active, which lets the loop have lanes.
  void call(const Path& path, bool in_any_order);

 private:
  ir::Module& module_;
  ir::Builder& b_;
  ir::ValueSpan parameters_;
  ir::ValueSpan stored_;
  std::map<int, int> function_by_node_;
};

}  // namespace lanewise::passes::sparse
