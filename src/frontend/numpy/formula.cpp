#include "frontend/numpy/formula.h"

#include <algorithm>

namespace lanewise::frontend::numpy {
namespace {

using ir::Opcode;

Word first_word_of(const ir::Value* parameter, const ir::Function& function) {
  Word first = 0;
  for (const ir::Value* other : function.parameters()) {
    if (other == parameter) break;
    first += word_count(other->type);
  }
  return first;
}

}  // namespace

int Formula::add(const ir::Value* value, const ir::Function& function) {
  if (const auto known = positions_.find(value); known != positions_.end()) return known->second;
  const ir::Op* op = value->def;
  Step step{.code = Opcode::Load, .dtype = value->dtype()};
  if (op == nullptr) {
    step.word = first_word_of(value, function);
  } else if (const auto constant = value->constant()) {
    step.code = Opcode::Const;
    step.word = constant->bits;
  } else if (op->code == Opcode::Extent || op->code == Opcode::Stride) {
    const ir::Value* array = op->operands[0];
    step.word = first_word_of(array, function) + 1 + op->attributes.immediate +
                (op->code == Opcode::Stride ? array->type.array().rank() : 0);
  } else {
    step.code = op->code;
    step.is_i64 = op->operands[0]->dtype() == ir::DType::I64;
    for (const ir::Value* operand : op->operands) {
      step.operands[step.operand_count++] = add(operand, function);
    }
  }
  steps_.push_back(step);
  return positions_[value] = static_cast<int>(steps_.size()) - 1;
}

bool Formula::evaluate(const Word* block, Word* results) const {
  bool overflows = false;
  for (std::size_t k = 0; k < steps_.size(); ++k) {
    const Step& step = steps_[k];
    if (step.operand_count == 0) {
      results[k] = step.code == Opcode::Const ? step.word : block[step.word];
      continue;
    }
    const auto a = static_cast<std::int64_t>(results[step.operands[0]]);
    const auto b = static_cast<std::int64_t>(results[step.operands[1]]);
    std::int64_t result = 0;
    // clang-format off
    switch (step.is_i64 ? step.code : Opcode::Const) {
      case Opcode::Add: overflows |= __builtin_add_overflow(a, b, &result); break;
      case Opcode::Sub: overflows |= __builtin_sub_overflow(a, b, &result); break;
      case Opcode::Mul: overflows |= __builtin_mul_overflow(a, b, &result); break;
      case Opcode::Min: result = std::min(a, b); break;
      case Opcode::Max: result = std::max(a, b); break;
      default:          result = static_cast<std::int64_t>(evaluate_in_general(step, results));
    }
    // clang-format on
    results[k] = result;
  }
  return !overflows;
}

Word Formula::evaluate_in_general(const Step& step, const Word* results) const {
  std::array<ir::Scalar, 3> operands;
  for (int k = 0; k < step.operand_count; ++k) {
    operands[k] = {steps_[step.operands[k]].dtype, results[step.operands[k]]};
  }
  return ir::evaluate(step.code, step.dtype, std::span(operands).first(step.operand_count)).bits;
}

}  // namespace lanewise::frontend::numpy
