#include "passes/unroll_loops.h"

#include <algorithm>
#include <unordered_set>

#include "ir/rewriter.h"
#include "passes/analysis/loops.h"

namespace lanewise::passes {
namespace {

using namespace ir;

constexpr std::int64_t kMaxTrips = 8;
constexpr std::int64_t kMaxOps = 400;

/// Chooses loops from the inside out, and returns the region's size once they are unrolled.
std::int64_t choose(const Region& region, std::unordered_set<const Op*>& chosen) {
  std::int64_t total = 0;
  for (const Op* op : region.ops) {
    std::int64_t size = 1;
    for (const Region* nested : op->regions) size += choose(*nested, chosen);
    const auto trips = op->code == Opcode::For ? constant_trips(*op) : std::nullopt;
    if (trips && *trips <= kMaxTrips && *trips * size <= std::max(size, kMaxOps)) {
      chosen.insert(op);
      size *= *trips;
    }
    total += size;
  }
  return total;
}

}  // namespace

void unroll_loops(Function& function) {
  std::unordered_set<const Op*> chosen;
  choose(function.body(), chosen);
  if (chosen.empty()) return;
  rewrite_ops(function, [&](Rewriter& r, const Op& op) {
    if (!chosen.contains(&op)) return void(r.copy(op));
    const Region& body = *op.regions[0];
    Values carried = r.map(ValueSpan(op.operands).subspan(2));
    for (std::int64_t k = 0; k < constant_trips(op); ++k) {
      r.replace(body.arguments, concat({r.expr(op.operands[0]) + k}, carried));
      carried = r.splice(body);
    }
    r.replace(op.results, carried);
  });
}

}  // namespace lanewise::passes
