#include "passes/loops/subscripts.h"

#include <algorithm>
#include <cstdlib>

#include "ir/arrays.h"

namespace lanewise::passes {

using namespace ir;

Motion motion_of(const Op& access, const Divergence& steps) {
  const Access parts(access);
  Motion motion = Motion::Still;
  for (int axis = 0; const Value* subscript : parts.indices) {
    const std::int64_t stride = known_stride(parts.array, axis++);
    const Step step = steps[subscript];
    if (step == kUniform) continue;
    if (!step || stride == kDynamic || std::abs(*step) > 2 || std::abs(stride) > 4)
      return Motion::Leaps;
    motion = Motion::Creeps;
  }
  return motion;
}

std::vector<Divergence> steps_along_axes(const Op& loop) {
  std::vector<Divergence> axes;
  for (const Value* index : loop.regions[0]->arguments) axes.emplace_back(loop, index);
  return axes;
}

bool moves_along_some_axis(const Op& access, std::span<const Divergence> axes, Motion how) {
  return std::ranges::any_of(
      axes, [&](const Divergence& steps) { return motion_of(access, steps) == how; });
}

bool is_load_or_store(const Op& op) { return op.code == Opcode::Load || op.code == Opcode::Store; }

bool is_plain_access(const Op& op) {
  return is_load_or_store(op) && op.attributes.bounds == Bounds::Unchecked &&
         Access(op).path.empty();
}

std::optional<const Value*> shift_of(const Value* subscript, const Value* index, const Op& loop) {
  if (subscript == index) return nullptr;
  const Op* sum = subscript->defined_by(Opcode::Add);
  if (sum == nullptr) return std::nullopt;
  for (const int k : {0, 1}) {
    const Value* other = sum->operands[1 - k];
    if (sum->operands[k] == index && !is_defined_inside(*other, loop)) return other;
  }
  return std::nullopt;
}

bool is_at_point(const Op& access, const Op& loop) {
  return std::ranges::equal(Access(access).indices, loop.regions[0]->arguments);
}

bool starts_at_point(const Op& access, const Op& loop) {
  const Values& point = loop.regions[0]->arguments;
  const ValueSpan indices = Access(access).indices;
  return indices.size() >= point.size() && std::ranges::equal(indices.first(point.size()), point);
}

bool is_free_box(const Op& op) {
  return op.code == Opcode::Parallel && op.attributes.independent && op.attributes.lanes == 0 &&
         !op.operands.empty() && op.operands[0]->type == DType::I64;
}

}  // namespace lanewise::passes
