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

bool is_plain_access(const Op& op) {
  return (op.code == Opcode::Load || op.code == Opcode::Store) &&
         op.attributes.bounds == Bounds::Unchecked && Access(op).path.empty();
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
