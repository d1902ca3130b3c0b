#include "passes/analysis/divergence.h"

#include <algorithm>
#include <array>

namespace lanewise::passes {
namespace {

using namespace ir;

/// Keeps lane 0 of a linear offset within 32 bits when only a later lane is in bounds.
constexpr std::int64_t kMaxStep = 1 << 20;

bool is_small(std::int64_t number) { return number >= -kMaxStep && number <= kMaxStep; }

Step scaled(std::int64_t step, std::optional<std::int64_t> factor) {
  return factor && is_small(*factor) ? Step(step * *factor) : kVarying;
}

Step join(Step a, Step b) { return a == b ? a : kVarying; }

Step step_of_linear(const Op& op, std::int64_t a, std::int64_t b, const Value* index) {
  const Value* first = op.operands.front();
  const std::optional<std::int64_t> constant = op.operands.back()->constant_int();
  switch (op.code) {
    case Opcode::Add:
      return a + b;
    case Opcode::Sub:
      return a - b;
    case Opcode::Neg:
      return -a;
    case Opcode::Mul:
      return scaled(a, constant);
    case Opcode::Shl:
      return constant && *constant >= 0 && *constant < 20 ? scaled(a, 1 << *constant) : kVarying;
    case Opcode::Cast: {
      // Widening exposes a wrap between lanes, which only the loop's own index is known to avoid.
      const bool widens = bit_width(op.result()->dtype()) > bit_width(first->dtype());
      return !widens || first == index ? Step(a) : kVarying;
    }
    default:
      return kVarying;
  }
}

}  // namespace

Step step_of_arithmetic(const Op& op, std::span<const Step> operands, const Value* index) {
  if (std::ranges::count(operands, kUniform) == std::ssize(operands)) return kUniform;
  const DType dtype = op.result()->dtype();
  const Step a = operands.front();
  const Step b = operands.back();
  if (!a || !b || is_float(dtype) || bit_width(dtype) < 32) return kVarying;
  const Step step = step_of_linear(op, *a, *b, index);
  return step && is_small(*step) ? step : kVarying;
}

Divergence::Divergence(const Op& loop, const Value* index) : index_(index) {
  steps_[index] = 1;
  visit(*loop.regions[0]);
}

Divergence::Divergence(const Function& function) {
  for (const Value* parameter : function.parameters()) steps_[parameter] = kVarying;
  visit(function.body());
}

Step Divergence::operator[](const Value* value) const {
  const auto found = steps_.find(value);
  return found == steps_.end() ? kUniform : found->second;
}

bool Divergence::are_uniform(ValueSpan values) const {
  return std::ranges::all_of(values,
                             [&](const Value* value) { return (*this)[value] == kUniform; });
}

bool Divergence::diverges(const Op& op) const {
  if (op.code == Opcode::While) return !are_uniform(op.regions[0]->yields);
  return !are_uniform(ValueSpan(op.operands).first(op.code == Opcode::For ? 2 : 1));
}

Step Divergence::step_of(const Op& op) const {
  if (is_elementwise(op.code)) {
    std::array<Step, 3> operands;
    std::ranges::transform(op.operands, operands.begin(),
                           [&](const Value* v) { return (*this)[v]; });
    return step_of_arithmetic(op, std::span(operands).first(op.operands.size()), index_);
  }
  if (op.code == Opcode::FoldLanes) return kUniform;
  const Effect effect = effect_of(op.code);
  const bool is_repeatable = effect == Effect::Pure || effect == Effect::Reads ||
                             (op.code == Opcode::Call && op.attributes.lanes != 1);
  return is_repeatable && are_uniform(op.operands) ? kUniform : kVarying;
}

void Divergence::visit(const Region& region) {
  for (const Op* op : region.ops) {
    if (op->code == Opcode::If) {
      visit_if(*op);
    } else if (!op->regions.empty()) {
      visit_loop(*op);
    } else {
      for (const Value* result : op->results) steps_[result] = step_of(*op);
    }
  }
}

void Divergence::visit_if(const Op& op) {
  for (const Region* arm : op.regions) visit(*arm);
  for (std::size_t k = 0; k < op.results.size(); ++k) {
    const Step either = join((*this)[op.regions[0]->yields[k]], (*this)[op.regions[1]->yields[k]]);
    steps_[op.results[k]] = diverges(op) ? kVarying : either;
  }
}

/// Starts from the steps of the initial values, and demotes those that an iteration changes. What
/// an earlier visit demoted stays so, which keeps nested loops from multiplying their visits.
void Divergence::visit_loop(const Op& op) {
  const Region& body = *op.regions.back();
  const std::size_t count = op.results.size();
  const ValueSpan carried = ValueSpan(body.arguments).last(count);
  const auto demote = [&](ValueSpan sources) {
    bool has_changed = false;
    for (std::size_t k = 0; k < count; ++k) {
      const Step incoming = (*this)[sources[k]];
      Step& known = steps_.try_emplace(carried[k], incoming).first->second;
      has_changed = has_changed || known != join(known, incoming);
      const Step step = known = join(known, incoming);
      steps_[ValueSpan(op.regions[0]->arguments).last(count)[k]] = step;
    }
    return has_changed;
  };
  if (op.code == Opcode::For) steps_[body.arguments[0]] = (*this)[op.operands[0]];
  demote(ValueSpan(op.operands).last(count));
  for (bool has_changed = true; has_changed; has_changed = demote(body.yields)) {
    for (const Region* region : op.regions) visit(*region);
  }
  for (std::size_t k = 0; k < count; ++k) {
    steps_[op.results[k]] = diverges(op) ? kVarying : (*this)[carried[k]];
  }
}

}  // namespace lanewise::passes
