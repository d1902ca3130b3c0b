#include "ir/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <unordered_map>

namespace lanewise::ir {
namespace {

constexpr std::int64_t kMaxOps = 3'000'000;
constexpr int kMaxDepth = 1000;

constexpr int kNoScope = std::numeric_limits<int>::max();

struct Size {
  std::int64_t ops = 0;
  int depth = 0;
};

std::int64_t scalar_ops(const Op& op) {
  const Value* moved = nullptr;
  if (is_elementwise(op.code)) {
    moved = op.result();
  } else if (is_access(op.code)) {
    moved = op.results.empty() ? Access(op).value : op.result();
  }
  if (moved == nullptr) return 1;
  const int components = moved->type.shape().size();
  if (components > kMaxComponents) {
    throw OverLimit(op.site,
                    fmt::format("a vector or matrix has 0 to {} components", kMaxComponents),
                    "use its components one at a time, or give the array another axis");
  }
  // A store of one number to every component becomes a loop.
  return moved->defined_by(Opcode::Fill) != nullptr ? 1 : components;
}

class Measurer {
 public:
  /// `inlined` has what a call of each function adds.
  explicit Measurer(const std::vector<Size>& inlined) : inlined_(inlined) {}

  /// Returns the level of the outermost scope for which the region may leave.
  int add(const Region& region, int depth, int scopes) {
    int outermost = kNoScope;
    for (const Op* op : region.ops) {
      const int target = add(*op, depth, scopes);
      outermost = std::min(outermost, target);
      if (target < scopes) ++depth;  // The ops that follow go under a test of the exit's flag.
    }
    return outermost;
  }

  Size total;

 private:
  int add(const Op& op, int depth, int scopes) {
    const Size own =
        op.code == Opcode::Call ? inlined_[op.attributes.immediate] : Size{scalar_ops(op), 0};
    grow(op.site, own.ops, depth + own.depth);
    if (op.code == Opcode::Exit) return levels_.at(op.operands[0]);
    if (op.code == Opcode::Scope) {
      levels_[op.regions[0]->arguments[0]] = scopes;
      return add(*op.regions[0], depth, scopes + 1);
    }
    int outermost = kNoScope;
    for (const Region* region : op.regions) {
      outermost = std::min(outermost, add(*region, depth + 1, scopes));
    }
    return outermost;
  }

  void grow(Site site, std::int64_t ops, int depth) {
    total = {total.ops + ops, std::max(total.depth, depth)};
    if (total.ops > kMaxOps) {
      throw OverLimit(
          site,
          fmt::format("inlining calls and splitting vectors make the code too large: over {} "
                      "operations",
                      kMaxOps),
          "use runtime loops in place of repeated calls, and over long vectors");
    }
    if (total.depth > kMaxDepth) {
      throw OverLimit(site, fmt::format("the code nests more than {} levels deep", kMaxDepth),
                      "each elif, and each break, continue or return under a runtime condition, "
                      "adds a level; use a runtime loop or a table");
    }
  }

  const std::vector<Size>& inlined_;
  std::unordered_map<const Value*, int> levels_;
};

}  // namespace

void check_limits(const Module& module, const CallGraph& graph, const std::vector<bool>& is_kept) {
  std::vector<Size> inlined(module.functions.size(), {1, 0});
  for (const std::int64_t number : graph.bottom_up) {
    Measurer measurer(inlined);
    measurer.add(module[number].body(), 0, 0);
    if (!is_kept[number]) inlined[number] = {measurer.total.ops + 1, measurer.total.depth};
  }
}

}  // namespace lanewise::ir
