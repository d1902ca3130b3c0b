#include "ir/channels.h"

#include <algorithm>

namespace lanewise::ir {
namespace {

std::size_t distance_from_end(const Value& member) {
  const Values& siblings = member.def != nullptr ? member.def->results : member.region->arguments;
  return siblings.end() - std::ranges::find(siblings, &member);
}

}  // namespace

Channel::Channel(const Value& member)
    : owner_(member.def != nullptr ? member.def : member.region->parent),
      from_end_(distance_from_end(member)) {}

Value* Channel::first_source() const {
  return in(owner_->code == Opcode::If ? owner_->regions[0]->yields : owner_->operands);
}

Value* Channel::second_source() const { return in(owner_->regions.back()->yields); }

ValueSpan fixed_operands(const Op& op) {
  const bool carries = op.code == Opcode::For || op.code == Opcode::While;
  return ValueSpan(op.operands).first(op.operands.size() - (carries ? op.results.size() : 0));
}

bool yields_channels(const Region& region) {
  return region.parent->code != Opcode::While || &region == region.parent->regions[1];
}

bool carries_arrays(const Op& op) {
  return !op.regions.empty() && std::ranges::any_of(op.results, &Type::is_array, &Value::type);
}

}  // namespace lanewise::ir
