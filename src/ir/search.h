#pragma once

#include <algorithm>

#include "ir/ir.h"

namespace lanewise::ir {

template <typename Test>
bool any_op(const Region& region, const Test& test);

/// Whether an op nested in `op`, at any depth, passes the test.
template <typename Test>
bool any_op_inside(const Op& op, const Test& test) {
  return std::ranges::any_of(op.regions,
                             [&](const Region* nested) { return any_op(*nested, test); });
}

/// Whether an op under `region`, at any depth, passes the test.
template <typename Test>
bool any_op(const Region& region, const Test& test) {
  return std::ranges::any_of(region.ops,
                             [&](const Op* op) { return test(*op) || any_op_inside(*op, test); });
}

}  // namespace lanewise::ir
