#include "frontend/numpy/footprint.h"

#include <algorithm>

#include "ir/arrays.h"

namespace lanewise::frontend::numpy {
namespace {

using Roots = std::set<const ir::Value*>;

bool may_meet(const Roots& a, const Roots& b, const ir::Function& function) {
  return std::ranges::any_of(a, [&](const ir::Value* x) {
    return std::ranges::any_of(b, [&](const ir::Value* y) {
      return x == y || !is_distinct(function, x) || !is_distinct(function, y);
    });
  });
}

}  // namespace

bool is_distinct(const ir::Function& function, const ir::Value* root) {
  // `is_parameter` would also take the argument of a loop that is still being built.
  const bool is_argument = root->def == nullptr && root->region == &function.body();
  return is_argument || is_local(root) || root->defined_by(ir::Opcode::Alloc) != nullptr;
}

void Footprint::add(const ir::Op& op) {
  const ir::Effect effect = effect_of(op.code);
  for (const ir::Region* region : op.regions) {
    for (const ir::Op* inner : region->ops) add(*inner);
  }
  if (effect != ir::Effect::Reads && effect != ir::Effect::Writes) return;
  for (const ir::Value* operand : op.operands) {
    if (operand->type.is_array()) reads.insert(root_of(operand));
  }
  if (effect == ir::Effect::Writes) writes.insert(root_of(op.operands[0]));
}

bool Footprint::commutes_with(const Footprint& other, const ir::Function& function) const {
  return !may_meet(writes, other.reads, function) && !may_meet(reads, other.writes, function);
}

std::vector<ir::Op*> latest_ops(const ir::Region& region) {
  constexpr std::ptrdiff_t kMaxGap = 64;
  const auto latest = region.ops.rbegin();
  return {latest, latest + std::min(kMaxGap, std::ssize(region.ops))};
}

}  // namespace lanewise::frontend::numpy
